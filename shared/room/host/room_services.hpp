#pragma once

#include <atomic>
#include <functional>
#include <memory>
#include <optional>

#include "room/host/memory_budget.hpp"
#include "room/host/room_events.hpp"
#include "room/host/room_settings.hpp"
#include "sim/game/loaded_game.hpp"
#include "transport/datagram.hpp"
#include "transport/entropy.hpp"

namespace backstep {

/// Runs a slow job somewhere other than on the tick: on another thread, or in a simulation at once.
using Executor = std::function<void(std::function<void()>)>;

inline void run_at_once(const std::function<void()>& job) { job(); }

/// The executor for loading the game's data of some match options, which may take seconds.
using Loading = std::function<Executor(const std::string& options)>;

/// What all of a host's rooms share.
struct RoomServices {
  GameHandle game;
  RoomSettings settings;
  Loading loading;
  Executor compressing;  ///< Of snapshots, which players are waiting for.
  Entropy* entropy = nullptr;
  DatagramSink* sink = nullptr;
  MemoryBudget* memory = nullptr;
  /// Refuses a new match while it could not be stored.
  std::function<Expected<>()> check_storage;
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
    executor([wanted = std::weak_ptr(state_), job = std::move(job)] {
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
