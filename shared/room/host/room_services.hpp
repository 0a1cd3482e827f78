#pragma once

#include <atomic>
#include <functional>
#include <memory>
#include <optional>

#include "room/host/room_events.hpp"
#include "room/host/room_settings.hpp"
#include "sim/game/loaded_game.hpp"
#include "transport/datagram.hpp"
#include "transport/entropy.hpp"

namespace backstep {

/// Runs a slow job somewhere other than on the tick: on another thread, or in a simulation at once.
using Executor = std::function<void(std::function<void()>)>;

inline void run_at_once(const std::function<void()>& job) { job(); }

/// Where rooms have their slow work done. All but compressing runs the game, and may take seconds.
struct RoomExecutors {
  /// For the game's data of some match options.
  std::function<Executor(const std::string& options)> loading = [](const std::string&) {
    return run_at_once;
  };
  Executor starting = run_at_once;     ///< Makes a match's first state.
  Executor resuming = run_at_once;     ///< Plays a checkpoint again, while its players wait.
  Executor compressing = run_at_once;  ///< Of snapshots, which players are waiting for too.
};

/// What all of a host's rooms share.
struct RoomServices {
  GameHandle game;
  RoomSettings settings;
  RoomExecutors executors;
  Entropy* entropy = nullptr;
  DatagramSink* sink = nullptr;
  /// Whether another room's game could write over a match's state, so that each tick looks for
  /// that.
  bool checks_states = false;
  HostCounters counters;
  bool draining = false;  ///< No room opens, seats a new player or starts a new match.
};

/// Rooms look for a job's result this often rather than being woken, so they need no lock.
inline constexpr Duration job_poll_interval = std::chrono::milliseconds{2};

/// The result of a background job. A job that nobody waits for any more is not begun.
template <class T>
class Pending {
 public:
  template <class Job>
  Pending(const Executor& executor, Job job) : state_(std::make_shared<State>()) {
    executor([wanted = std::weak_ptr(state_), job = std::move(job)]() mutable {
      const std::shared_ptr<State> state = wanted.lock();
      if (!state) return;
      state->result.emplace(job());
      state->done.store(true, std::memory_order_release);
    });
  }

  /// Null until the job is done.
  [[nodiscard]] const T* result() const {
    return state_->done.load(std::memory_order_acquire) ? &*state_->result : nullptr;
  }

 private:
  struct State {
    std::optional<T> result;
    std::atomic<bool> done = false;
  };

  std::shared_ptr<State> state_;
};

}  // namespace backstep
