#include "server/http/sender_thread.hpp"

#include "server/platform/job_thread.hpp"

namespace backstep {

SenderThread::SenderThread(const char* name, Turn turn)
    : thread_([this, name, turn = std::move(turn)] {
        become_background_thread(name);
        run(turn);
      }) {}

void SenderThread::wake() {
  const std::scoped_lock lock(mutex_);
  is_woken_ = true;
  wake_.notify_one();
}

void SenderThread::hurry() {
  const std::scoped_lock lock(mutex_);
  is_hurried_ = is_woken_ = true;
  wake_.notify_one();
}

void SenderThread::stop() {
  if (!thread_.joinable()) return;
  {
    const std::scoped_lock lock(mutex_);
    is_stopping_ = true;
    wake_.notify_one();
  }
  client_.cancel();
  thread_.join();
}

void SenderThread::run(const Turn& turn) {
  for (bool is_hurried = false;;) {
    const Instant next = turn(client_, is_hurried);
    std::unique_lock lock(mutex_);
    wake_.wait_until(lock, next, [this] { return is_woken_ || is_stopping_; });
    if (is_stopping_) return;
    is_woken_ = false;
    is_hurried = is_hurried_;
  }
}

}  // namespace backstep
