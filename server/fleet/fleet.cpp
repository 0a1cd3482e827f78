#include "server/fleet/fleet.hpp"

namespace backstep {

Fleet::Fleet(FleetParts parts)
    : services_(std::move(parts)), mailbox_(services_, std::bind_front(&Fleet::receive, this)) {}

void Fleet::advance() {
  // A room that has stopped for a move goes before its own routine write.
  departures_.advance();
  arrivals_.advance();
  referrals_.advance();
  replicator_.advance();
  results_.advance();
  sweeper_.advance();
  mailbox_.advance(!arrivals_.empty());
  registry_.advance();
}

Instant Fleet::deadline() const {
  return std::min({departures_.deadline(), arrivals_.deadline(), referrals_.deadline(),
                   replicator_.deadline(), results_.deadline(), sweeper_.deadline(),
                   mailbox_.deadline(), registry_.deadline()});
}

void Fleet::receive(Letter letter) {
  if (std::holds_alternative<letter::Offer>(letter.body))
    return arrivals_.on_offer(std::move(letter));
  if (std::holds_alternative<letter::Withdrawal>(letter.body))
    return arrivals_.on_withdrawal(letter);
  if (std::holds_alternative<letter::Handover>(letter.body))
    return arrivals_.on_handover(std::move(letter));
  if (std::holds_alternative<letter::Move>(letter.body)) return requests_.on_move(letter);
  requests_.on_action(std::move(letter));
}

void Fleet::move(const std::string& room, std::optional<Address> to,
                 const Departures::Moved& done) {
  const Replicator::Held* const held = replicator_.find(OutcomeQuery{room});
  if (held != nullptr) return departures_.move(held->replica.room().match(), to, done);
  find(room, [this, to, done](const Expected<Whereabouts>& found) {
    if (!found) return done(found.error());
    requests_.move(*found, to, done);
  });
}

void Fleet::fetch_result(MatchId match, std::function<void(Expected<std::string>)> done) {
  const Replicator::Held* const held = replicator_.find(match);
  if (held == nullptr || held->stage > Replicator::Stage::ending || !registry_.is_down())
    return results_.fetch(match, std::move(done));
  done(
      Error{ErrorCode::not_found, "the match " + DataFolder::name(match) +
                                      " has not ended, or its result waits for the fleet's store"});
}

void Fleet::find(const std::string& room, Located done) {
  if (registry_.is_down()) return done(store_is_down());
  locate(services_, OutcomeQuery{room}, [done = std::move(done)](Expected<Whereabouts> found) {
    if (found ? !found->is_unfinished() : found.error().code == ErrorCode::not_found)
      return done(no_such_room());
    done(std::move(found));
  });
}

void Fleet::act(const std::string& room, RoomAction action, std::function<void(Expected<>)> done) {
  find(room, [this, action = std::move(action),
              done = std::move(done)](const Expected<Whereabouts>& found) {
    if (!found) return done(found.error());
    // No player may ever come for it, and the backend will try again.
    if (std::holds_alternative<room_action::Stop>(action) && takeovers_.is_orphan(*found))
      static_cast<void>(takeovers_.take(*found, true, [] {}));
    requests_.act(*found, action, done);
  });
}

void Fleet::find_opening(const std::string& room, MatchId match,
                         std::function<void(Expected<RoomId>)> done) {
  if (registry_.is_down()) return done(store_is_down());
  Transaction reading;
  reading.get(services_.keys.opening(match, room));
  services_.store.submit(std::move(reading), [done = std::move(done)](const StoreOutcome& replies) {
    if (!replies) return done(store_is_down());
    const std::optional<RoomId> id = parse_id<RoomId>(replies->front().text);
    done(id ? Expected<RoomId>(*id) : no_such_room());
  });
}

void Fleet::drain() {
  registry_.hurry();
  replicator_.drain();
  departures_.drain();
}

void Fleet::leave(std::function<void()> done) {
  departures_.give_up();
  replicator_.hurry();
  replicator_.advance();
  registry_.leave(std::move(done));
}

FleetMetrics Fleet::metrics() const {
  FleetMetrics metrics = services_.metrics;
  metrics.has_reached_store = registry_.contacts() > 0;
  metrics.is_store_up = metrics.has_reached_store && !registry_.is_down();
  metrics.servers = registry_.peers().size() + 1;
  metrics.moving = departures_.count();
  metrics.sent_bytes = services_.store.sent_bytes();
  replicator_.add_metrics(metrics);
  return metrics;
}

}  // namespace backstep
