#include "server/fleet/transfer/arrivals.hpp"

namespace backstep {
namespace {

using namespace std::chrono_literals;

/// Each holds a replay in memory.
constexpr std::size_t max_arrivals = 256;
/// Longer than the other server waits for all of a move, in case its withdrawal is lost.
constexpr Duration arrival_patience = 30s;
constexpr Duration arrival_check_interval = 50ms;

Error has_changed_hands() { return {ErrorCode::refused, "the match has changed hands meanwhile"}; }

}  // namespace

template <class T>
std::function<void(Expected<T>)> Arrivals::step(const Arrival& arrival,
                                                void (Arrivals::*then)(Arrival&, T)) {
  return [this, then, match = arrival.match, from = arrival.request.from,
          number = arrival.request.number](Expected<T> outcome) {
    const auto found = arrivals_.find(match);
    if (found == arrivals_.end()) return;
    Arrival& same = found->second;
    if (same.request.from != from || same.request.number != number) return;
    if (!outcome) return refuse(same, outcome.error());
    (this->*then)(same, *std::move(outcome));
  };
}

void Arrivals::on_offer(Letter request) {
  const MatchId match = std::get<letter::Offer>(request.body).match;
  if (const auto stale = arrivals_.find(match); stale != arrivals_.end())
    refuse(stale->second, has_changed_hands());
  if (arrivals_.size() >= max_arrivals)
    return mailbox_->answer(request,
                            {Error{ErrorCode::room_full, "too many rooms are on their way to it"}});
  const Arrival& arrival = arrivals_[match] = {match, std::move(request), services_->now()};
  locate(*services_, match, step(arrival, &Arrivals::on_located));
}

void Arrivals::on_located(Arrival& arrival, Whereabouts found) {
  if (!found.is_unfinished() || found.owner.server != arrival.request.from)
    return refuse(arrival, has_changed_hands());
  if (replicator_->find(arrival.match) != nullptr)
    return refuse(arrival, {ErrorCode::refused, "it is still letting go of the same room"});
  const Expected<GameRef> game = services_->rooms.check_room(*found.room, {});
  if (!game) return refuse(arrival, game.error());
  arrival.game = *game;
  arrival.room = *found.room;
  arrival.room.record.setup.term = found.owner.term + 1;
  download_replay(*services_, found, step(arrival, &Arrivals::on_downloaded));
}

void Arrivals::on_downloaded(Arrival& arrival, ReplayStart replay) {
  arrival.replay = std::move(replay);
  Transaction reading;
  read_checkpoints(reading, services_->keys, arrival.match);
  services_->store.submit(std::move(reading), step(arrival, &Arrivals::prepare));
}

void Arrivals::prepare(Arrival& arrival, std::vector<StoreReply> checkpoints) {
  // Other rooms may have come since.
  if (const Expected<GameRef> game = services_->rooms.check_room(arrival.room, {}); !game)
    return refuse(arrival, game.error());
  Expected<MatchImage> image =
      MatchImage::assemble(arrival.room.record, arrival.replay, checkpoints);
  if (!image) return refuse(arrival, image.error());
  image->checkpoint.is_provisional = true;
  if (const Expected<> resumed =
          services_->rooms.resume(arrival.game, std::move(image->checkpoint), arrival.room.memory);
      !resumed)
    return refuse(arrival, resumed.error());
  arrival.stage = Stage::preparing;
}

void Arrivals::on_withdrawal(const Letter& request) {
  const auto found = arrivals_.find(std::get<letter::Withdrawal>(request.body).match);
  if (found != arrivals_.end() && found->second.request.from == request.from)
    refuse(found->second, has_changed_hands());
}

void Arrivals::on_handover(Letter request) {
  const MatchId match = std::get<letter::Handover>(request.body).match;
  const auto found = arrivals_.find(match);
  // Then the match is taken over like any other that has lost its server.
  if (found == arrivals_.end() || found->second.request.from != request.from ||
      found->second.stage != Stage::standing_by)
    return mailbox_->answer(request,
                            {Error{ErrorCode::refused, "the other server no longer stood by"}});

  Arrival& arrival = found->second;
  arrival.request = std::move(request);
  arrival.stage = Stage::taking_over;
  Transaction reading;
  reading.get(services_->keys.owner(match));
  reading.get(services_->keys.record(match));
  read_checkpoints(reading, services_->keys, match);
  services_->store.submit_first(std::move(reading), step(arrival, &Arrivals::take_over));
}

void Arrivals::take_over(Arrival& arrival, std::vector<StoreReply> replies) {
  const std::optional<MatchOwner> owner = MatchOwner::decode(replies[0].text);
  std::optional<StoredRoom> room = StoredRoom::decode(replies[1].text);
  const std::uint32_t term = arrival.room.record.setup.term;
  if (!owner || !room || owner->server != services_->self || owner->term != term)
    return refuse(arrival, has_changed_hands());

  room->record.setup.term = term;
  auto& [match, last_tick, baton] = std::get<letter::Handover>(arrival.request.body);
  Expected<MatchImage> image =
      MatchImage::assemble(room->record, std::move(arrival.replay), std::span(replies).subspan(2));
  if (!image) return refuse(arrival, image.error());
  // To go on in the same epoch from an earlier tick would make a second history of it.
  if (image->checkpoint.last_tick() != last_tick)
    return refuse(arrival, {ErrorCode::damaged, "the store lacks the last ticks"});
  image->checkpoint.next_tick_in = baton.next_tick_in;
  image->checkpoint.commands = std::move(baton.commands);

  LogFields line = fields_of(room->record);
  line.emplace_back("tick", last_tick.number);
  services_->log.write(Severity::info, "room_arrived", std::move(line));
  mailbox_->answer(arrival.request, {.has_gap = image->has_gap});
  replicator_->import(*std::move(room), arrival.game, std::move(replies[0].text), std::move(image),
                      false);
  arrivals_.erase(MatchId{match});
}

Instant Arrivals::deadline() const {
  return arrivals_.empty() ? never : services_->now() + arrival_check_interval;
}

void Arrivals::advance() {
  for (auto next = arrivals_.begin(); next != arrivals_.end();) attend((next++)->second);
}

void Arrivals::attend(Arrival& arrival) {
  using enum LocalRooms::Presence;
  if (arrival.stage == Stage::taking_over) return;
  if (services_->now() - arrival.began >= arrival_patience ||
      registry_->vanished().contains(arrival.request.from))
    return refuse(arrival, {ErrorCode::timed_out, "the move has taken too long"});
  if (arrival.stage != Stage::preparing) return;
  const LocalRooms::Presence presence = services_->rooms.presence(arrival.room.record.id);
  if (presence == absent)
    return refuse(arrival,
                  {ErrorCode::incompatible, "it could not play the match; its log says why"});
  if (presence != standing_by) return;
  arrival.stage = Stage::standing_by;
  mailbox_->answer(arrival.request, {});
}

void Arrivals::refuse(Arrival& arrival, const Error& why) {
  if (arrival.stage != Stage::fetching) services_->rooms.let_go(arrival.room.record.id);
  if (arrival.stage != Stage::standing_by) mailbox_->answer(arrival.request, {why});
  arrivals_.erase(MatchId{arrival.match});
}

}  // namespace backstep
