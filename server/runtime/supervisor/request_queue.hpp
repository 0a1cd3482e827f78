#pragma once

#include <deque>

#include "server/runtime/worker/running_worker.hpp"

namespace backstep {

/// What a backend has asked of one room. A request stays until it is answered, so that one which a
/// worker has lost goes to the next.
class RequestQueue {
 public:
  using Done = std::function<void(Expected<>)>;

  /// Calls `done` once, and at once if too many are waiting.
  void add(order::Act act, Done done);
  /// Those that it has not been sent.
  void send_to(RunningWorker& worker);
  /// The next worker has been sent none.
  void forget_worker() { sent_ = 0; }

  /// The action that the worker's next answer is about; null if it owes none.
  [[nodiscard]] const RoomAction* awaited() const {
    return sent_ > 0 ? &requests_.front().act.action : nullptr;
  }
  /// There must be one.
  void answer(const Expected<>& outcome);
  void refuse_all(const Error& why);

 private:
  struct Request {
    order::Act act;
    Done done;
  };

  std::deque<Request> requests_;
  std::size_t sent_ = 0;
};

}  // namespace backstep
