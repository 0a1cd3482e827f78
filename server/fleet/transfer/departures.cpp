#include "server/fleet/transfer/departures.hpp"

#include <algorithm>

namespace backstep {
namespace {

using namespace std::chrono_literals;

/// Each client of a room that is moving sends everything twice.
constexpr std::size_t max_under_way = 64;

/// For its turn, and for the store to have its replay.
constexpr Duration queue_patience = 30s;
/// For the other server to load the game's data and the match.
constexpr Duration offer_patience = 20s;
/// A little longer than a room waits for its clients.
constexpr Duration departure_patience = 5s;
constexpr Duration handover_patience = 2s;

static_assert(queue_patience + offer_patience + departure_patience + handover_patience <
              Departures::longest_move);

constexpr Duration move_check_interval = 50ms;
constexpr Duration drain_interval = 500ms;

}  // namespace

void Departures::move(MatchId match, std::optional<Address> to, Moved done) {
  if (!done) done = [](const Expected<Address>& /*outcome*/) {};
  if (moves_.contains(match)) return done(Error{ErrorCode::refused, "the room is moving already"});
  const StoredRoom& room = replicator_->find(match)->replica.room();
  const Instant now = services_->now();
  moves_[match] = {.number = ++numbers_,
                   .room = room.record,
                   .build = room.build,
                   .to = to,
                   .done = std::move(done),
                   .began = now,
                   .give_up_at = now + queue_patience};
  registry_->hurry();
}

void Departures::move_all() {
  drain_at_ = services_->now() + drain_interval;
  if (registry_->is_down()) return;
  for (const auto& [match, held] : replicator_->matches()) {
    const StoredRoom& room = held.replica.room();
    const bool can_move =
        held.stage == Replicator::Stage::playing && !moves_.contains(match) &&
        services_->rooms.presence(room.record.id) == LocalRooms::Presence::present;
    if (can_move && !registry_->fallbacks_for(room.record.id, room.build).empty())
      move(match, std::nullopt, nullptr);
  }
}

void Departures::give_up() {
  drain_at_ = never;
  while (!moves_.empty())
    finish(moves_.begin()->second, Error{ErrorCode::closed, "the server has stopped"});
}

Instant Departures::deadline() const {
  return moves_.empty() ? drain_at_ : services_->now() + move_check_interval;
}

void Departures::advance() {
  if (services_->now() >= drain_at_) move_all();
  for (auto next = moves_.begin(); next != moves_.end();) attend((next++)->second);
}

void Departures::attend(Move& move) {
  if (move.stage == Stage::handing_over) return;
  const Replicator::Held* const held = replicator_->find(move.room.setup.id);
  if (held == nullptr || held->stage != Replicator::Stage::playing)
    return finish(move, Error{ErrorCode::refused, "the room has no match under way"});
  if (registry_->is_down()) return finish(move, store_is_down());
  if (replicator_->is_store_full())
    return finish(move, Error{ErrorCode::room_full, "the fleet's store is out of memory"});
  if (services_->now() >= move.give_up_at)
    return finish(move, Error{ErrorCode::timed_out, "the room did not get ready to move in time"});

  if (move.stage == Stage::queued) {
    const bool knows_peers = registry_->peers_seen_at() >= move.began;
    if (knows_peers && under_way_.size() < max_under_way && held->replica.has_caught_up())
      offer(move);
  } else if (!registry_->peers().contains(move.server)) {
    finish(move, Error{ErrorCode::timed_out, "the other server has vanished"});
  } else if (move.stage == Stage::departing && !held->is_busy && held->replica.is_registered()) {
    if (std::optional<Baton> baton = services_->rooms.baton(move.room.id))
      hand_over(move, *std::move(baton));
  }
}

Expected<ServerId> Departures::choose_server(const Move& move) const {
  if (move.to && std::ranges::count(services_->addresses, *move.to) > 0)
    return Error{ErrorCode::refused, "the room is on that server already"};
  std::optional<std::pair<std::size_t, ServerId>> emptiest;
  for (const auto& [id, peer] : registry_->peers()) {
    // One that is asked for by name says for itself why it will not.
    const bool fits =
        move.to ? std::ranges::count(peer.addresses, *move.to) > 0 : peer.takes(move.build);
    if (!fits || move.refused_by.contains(id)) continue;
    const std::pair candidate(peer.rooms + under_way_.count(id), id);
    emptiest = std::min(emptiest.value_or(candidate), candidate);
  }
  if (emptiest) return emptiest->second;
  if (move.refusal) return *move.refusal;
  if (move.to)
    return Error{ErrorCode::invalid_argument,
                 "no server of the fleet has the address " + to_string(*move.to)};
  return Error{ErrorCode::room_full,
               "no other server of the fleet has the room's build, and takes rooms"};
}

Mailbox::Answered Departures::on_answer(
    const Move& move, std::function<void(Move&, const Expected<letter::Answer>&)> then) {
  return [this, match = move.room.setup.id, number = move.number,
          then = std::move(then)](const Expected<letter::Answer>& answer) {
    const auto found = moves_.find(match);
    if (found != moves_.end() && found->second.number == number) then(found->second, answer);
  };
}

void Departures::offer(Move& move) {
  const Expected<ServerId> server = choose_server(move);
  if (!server) return finish(move, server.error());
  move.stage = Stage::offered;
  move.give_up_at = never;
  move.server = *server;
  move.addresses = registry_->peers().at(*server).addresses;
  under_way_.insert(*server);
  replicator_->pin_checkpoint(move.room.setup.id, true);

  const auto answered = [this](Move& offered, const Expected<letter::Answer>& answer) {
    if (answer) {
      offered.stage = Stage::departing;
      offered.give_up_at = services_->now() + departure_patience;
      return services_->rooms.depart(offered.room.id, offered.addresses);
    }
    under_way_.erase(under_way_.find(offered.server));
    offered.stage = Stage::queued;
    offered.give_up_at = offered.began + queue_patience;
    offered.refused_by.insert(offered.server);
    offered.refusal = {
        ErrorCode::room_full,
        to_string(offered.addresses.front()) + " did not take the room: " + answer.error().message};
  };
  mailbox_->ask(*server, letter::Offer{move.room.setup.id}, offer_patience,
                on_answer(move, answered));
}

void Departures::hand_over(Move& move, Baton baton) {
  const MatchId match = move.room.setup.id;
  move.stage = Stage::handing_over;
  Transaction transaction = replicator_->hand_over(match, move.server);
  const letter::Handover handover{match, replicator_->find(match)->replica.last_tick(),
                                  std::move(baton)};
  const auto answered = [this, match](Move& handed, const Expected<letter::Answer>& answer) {
    if (!answer)
      return finish(handed, Error{ErrorCode::io,
                                  "the room may have moved, but its handover was not confirmed: " +
                                      answer.error().message});
    replicator_->release(match, answer->has_gap);
    finish(handed, {});
  };
  mailbox_->ask(move.server, handover, handover_patience, on_answer(move, answered),
                std::move(transaction));
}

void Departures::finish(Move& move, const Expected<>& outcome) {
  const MatchId match = move.room.setup.id;
  const Move over = std::move(moves_.extract(match).mapped());
  if (over.stage != Stage::queued) under_way_.erase(under_way_.find(over.server));
  LogFields line = fields_of(over.room);
  if (outcome) {
    ++services_->metrics.moved;
    line.emplace_back("to", to_string(over.addresses.front()));
    services_->log.write(Severity::info, "room_moved", std::move(line));
    return over.done(over.addresses.front());
  }

  replicator_->pin_checkpoint(match, false);
  replicator_->take_back(match);
  // Once the handover has been sent, the other server may be going on in the same epoch.
  if (over.stage >= Stage::departing)
    services_->rooms.stay(over.room.id, over.stage == Stage::handing_over);
  if (over.stage == Stage::offered || over.stage == Stage::departing)
    mailbox_->tell(over.server, letter::Withdrawal{match});
  ++services_->metrics.failed_moves;
  line.emplace_back("error", outcome.error().message);
  services_->log.write_limited(Severity::warning, "move_failed", std::move(line));
  over.done(outcome.error());
}

}  // namespace backstep
