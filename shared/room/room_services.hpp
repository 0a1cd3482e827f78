#pragma once

#include <atomic>
#include <functional>
#include <memory>
#include <optional>

#include "protocol/datagram.hpp"
#include "protocol/entropy.hpp"
#include "room/room_events.hpp"
#include "room/room_settings.hpp"
#include "sim/loaded_game.hpp"

namespace backstep {

/// Runs a slow job somewhere other than on the tick: on another thread, or in a simulation at once.
using Background = std::function<void(std::function<void()>)>;

inline void run_at_once(const std::function<void()>& job) { job(); }

/// What all of a host's rooms share.
struct RoomServices {
  GameHandle game;
  RoomSettings settings;
  Background loading;      ///< Of a game's data, which may take seconds.
  Background compressing;  ///< Of snapshots, which players are waiting for.
  Entropy* entropy = nullptr;
  DatagramSink* sink = nullptr;
  HostCounters counters;
};

/// Rooms look for a job's result this often rather than being woken, so they need no lock.
inline constexpr Duration job_poll_interval = std::chrono::milliseconds{2};

/// The result of a background job.
template <class T>
class Pending {
 public:
  template <class Job>
  Pending(const Background& background, Job job) : state_(std::make_shared<State>()) {
    background([state = state_, job = std::move(job)] {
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
