#pragma once

#include <condition_variable>
#include <functional>
#include <mutex>
#include <thread>

#include "server/http/client/http_client.hpp"

namespace backstep {

/// A thread that makes HTTP calls whenever its owner has one due.
class SenderThread {
 public:
  /// Makes a call if one is due, and returns when the next is. `is_hurried` stays true once it is.
  using Turn = std::function<Instant(HttpClient& client, bool is_hurried)>;

  SenderThread(const char* name, Turn turn);
  SenderThread(const SenderThread&) = delete;
  SenderThread& operator=(const SenderThread&) = delete;
  ~SenderThread() { stop(); }

  /// Says that there may be something new to send.
  void wake();
  /// For a server that is about to stop.
  void hurry();
  /// Gives up on a call that is under way, which the next run of the server will repeat.
  void stop();

 private:
  void run(const Turn& turn);

  HttpClient client_{HttpClient::Options{}};
  std::mutex mutex_;
  std::condition_variable wake_;
  bool is_woken_ = false;
  bool is_hurried_ = false;
  bool is_stopping_ = false;
  std::thread thread_;
};

}  // namespace backstep
