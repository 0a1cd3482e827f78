#include "room/host/late_arrivals.hpp"

namespace backstep {
namespace {

constexpr std::size_t max_arrivals = 4096;
constexpr Duration max_stay = std::chrono::seconds{10};
constexpr Duration lookup_interval = std::chrono::milliseconds{250};

CloseReason try_again() {
  return CloseReason::interrupted("the match's result is not at hand yet");
}

}  // namespace

Connection* LateArrivals::admit(const Admission& admission, OutcomeQuery query,
                                const std::optional<message::Outcome>& known, ConnectionId id,
                                Instant now) {
  Connection connection(admission, id, now);
  if (const auto older = arrivals_.find(admission.player); older != arrivals_.end()) {
    Arrival& arrival = older->second;
    // Each player has one lookup under way at most.
    if (arrival.lookup && arrival.lookup->result() == nullptr) {
      connection.close(try_again(), now, *sink_);
      return nullptr;
    }
    arrival.connection.close(try_again(), now, *sink_);
    forget_(arrival.connection.id());
    arrivals_.erase(older);
  }
  if (arrivals_.size() >= max_arrivals) {
    connection.close(try_again(), now, *sink_);
    return nullptr;
  }
  Arrival& arrival = arrivals_
                         .emplace(admission.player, Arrival{std::move(connection), std::move(query),
                                                            now + max_stay, known ? never : now})
                         .first->second;
  if (known) arrival.connection.send(Lane::control, encode(*known));
  deadline_ = now;
  return &arrival.connection;
}

void LateArrivals::receive(Connection& connection, const Address& from, MutableBytes datagram,
                           Instant now) {
  connection.receive(from, datagram, now);
  while (connection.next_message()) continue;  // Nothing that it says makes a difference.
  deadline_ = std::min(deadline_, now + job_poll_interval);
}

void LateArrivals::advance(Instant now) {
  if (now < deadline_) return;
  deadline_ = never;
  for (auto at = arrivals_.begin(); at != arrivals_.end();) {
    Arrival& arrival = at->second;
    serve(arrival, now);
    if (arrival.connection.closed()) {
      forget_(arrival.connection.id());
      at = arrivals_.erase(at);
      continue;
    }
    const Instant next = arrival.lookup ? now + job_poll_interval : arrival.connection.deadline();
    deadline_ = std::min({deadline_, next, arrival.look_at, arrival.give_up_at});
    ++at;
  }
}

void LateArrivals::serve(Arrival& arrival, Instant now) {
  Connection& connection = arrival.connection;
  if (now >= arrival.give_up_at) return connection.close(try_again(), now, *sink_);
  if (now >= arrival.look_at) {
    arrival.look_at = never;
    arrival.lookup.emplace(executor_, [find = find_, query = arrival.query] {
      return find ? find(query) : unknown_match();
    });
  }
  if (const auto* const found = arrival.lookup ? arrival.lookup->result() : nullptr) {
    if (!*found) {
      arrival.look_at = now + lookup_interval;
    } else if (const Expected<message::Outcome>& outcome = **found) {
      connection.send(Lane::control, encode(*outcome));  // The client closes once it has it.
    } else {
      connection.close(CloseReason::rejected(outcome.error()), now, *sink_);
    }
    arrival.lookup.reset();
  }
  connection.flush(now, *sink_);
}

}  // namespace backstep
