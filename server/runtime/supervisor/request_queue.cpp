#include "server/runtime/supervisor/request_queue.hpp"

namespace backstep {
namespace {

constexpr std::size_t max_requests = 1024;

}  // namespace

void RequestQueue::add(order::Act act, Done done) {
  if (requests_.size() >= max_requests) return done(worker_is_stuck());
  requests_.push_back({std::move(act), std::move(done)});
}

void RequestQueue::send_to(RunningWorker& worker) {
  for (; sent_ < requests_.size(); ++sent_) worker.send(requests_[sent_].act);
}

void RequestQueue::answer(const Expected<>& outcome) {
  const Done done = std::move(requests_.front().done);
  requests_.pop_front();
  --sent_;
  done(outcome);
}

void RequestQueue::refuse_all(const Error& why) {
  sent_ = 0;
  for (const Request& request : std::exchange(requests_, {})) request.done(why);
}

}  // namespace backstep
