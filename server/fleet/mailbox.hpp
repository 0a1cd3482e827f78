#pragma once

#include <map>

#include "server/fleet/fleet_services.hpp"

namespace backstep {

/// Carries requests between servers, and their answers. They go through the store, so the servers
/// need no way to each other. A letter arrives once or not at all.
class Mailbox {
 public:
  /// The error is `unreachable` if no answer has come in time, whatever became of the request.
  using Answered = std::function<void(Expected<letter::Answer>)>;
  using Receive = std::function<void(Letter)>;

  /// `receive` gets the requests. `services` must outlive it.
  Mailbox(FleetServices& services, Receive receive)
      : services_(&services), receive_(std::move(receive)) {}

  /// Sends a request with `transaction`, and so only if its conditions hold. `answered` is called
  /// once, with the transaction's error if it has one.
  void ask(ServerId server, Letter::Body request, Duration patience, Answered answered,
           Transaction transaction = {});
  /// For a letter that needs no answer.
  void tell(ServerId server, Letter::Body body, std::uint64_t number = 0);
  void answer(const Letter& request, letter::Answer answer) {
    tell(request.from, std::move(answer), request.number);
  }

  /// It looks for letters far more often while one is `expected`, or an answer is.
  void advance(bool expected);
  [[nodiscard]] Instant deadline() const { return deadline_; }

 private:
  struct Request {
    Instant give_up_at;
    Answered answered;
  };

  void post(Transaction& transaction, ServerId server, const Letter& letter) const;
  void collect();
  void take(Letter letter);
  void settle(std::uint64_t number, Expected<letter::Answer> answer);

  FleetServices* services_;
  Receive receive_;
  std::map<std::uint64_t, Request> requests_;
  std::uint64_t asked_ = 0;
  std::string cursor_ = "0-0";
  bool is_collecting_ = false;
  Instant alert_until_ = Instant::min();
  Instant collect_idly_at_ = Instant::min();
  Instant collect_eagerly_at_ = Instant::min();
  Instant deadline_ = Instant::min();
};

}  // namespace backstep
