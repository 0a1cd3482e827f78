#include "room/host/listener.hpp"

#include <algorithm>

namespace backstep {
namespace {

/// A redial, a referral, or a token that was minted for one opening of a room, leads to no other.
std::optional<RoomId> only_room_for(const Admission& admission) {
  if (admission.ticket.room_id != RoomId{}) return admission.ticket.room_id;
  const Redial& redial = admission.redial;
  return redial || redial.pass != RoomPass{} ? std::optional(redial.room) : std::nullopt;
}

}  // namespace

Error name_is_taken() { return {ErrorCode::refused, "a room of that name exists already"}; }

Expected<> check_roster(const std::vector<RosterEntry>& roster, std::uint32_t min_players,
                        std::uint32_t max_players, const RoomSettings& settings) {
  if (auto checked = Seating::check_roster(roster, max_players); !checked) return checked;
  const std::size_t least = std::min(settings.min_players.value_or(UINT32_MAX), min_players);
  if (roster.empty() || roster.size() >= least) return {};
  return Error{ErrorCode::invalid_argument, "the game needs " + std::to_string(least) +
                                                " players, but the roster has " +
                                                std::to_string(roster.size())};
}

Listener::Listener(Acceptor::Config admission, Config config, RoomDirectory& rooms,
                   Entropy& entropy, DatagramSink& sink)
    : config_(std::move(config)),
      rooms_(&rooms),
      entropy_(&entropy),
      sink_(&sink),
      acceptor_(std::move(admission), entropy),
      routes_(worker, 0),
      late_arrivals_(config_.find_outcome, config_.finding, sink,
                     [this](ConnectionId id) { routes_.remove(id); }) {}

std::optional<Admission> Listener::receive(const Address& from, MutableBytes datagram, Instant now,
                                           std::int64_t unix_seconds) {
  const std::optional<ConnectionId> id = peek_connection_id(datagram);
  if (!id) return acceptor_.receive(from, datagram, unix_seconds, *sink_);
  if (Connection* const* const connection = routes_.find(*id)) {
    late_arrivals_.receive(**connection, from, datagram, now);
  } else {
    ++unknown_connections_;
  }
  return std::nullopt;
}

OutcomeQuery Listener::query_of(const Admission& admission) {
  OutcomeQuery query{room_name(admission.ticket), only_room_for(admission).value_or(RoomId{})};
  if (admission.redial) query.match = MatchId{admission.redial.match};
  return query;
}

bool Listener::has_room_for(const Admission& admission) const {
  const std::optional<RoomId> open = rooms_->id_of(room_name(admission.ticket));
  return open && only_room_for(admission).value_or(*open) == *open;
}

void Listener::admit(const Admission& admission, Instant now) {
  if (config_.look_elsewhere && !has_room_for(admission)) return config_.look_elsewhere(admission);
  admit_here(admission, now);
}

void Listener::admit_here(const Admission& admission, Instant now) {
  if (connection_count() >= config_.max_connections) {
    const Error full{ErrorCode::room_full, "the server has reached its limit of connections"};
    // A player whose room has been brought here has nowhere else to go.
    if (config_.look_elsewhere && admission.redial)
      return close(admission, CloseReason::interrupted(full.message), now);
    return refuse(admission, full, now);
  }
  if (!has_room_for(admission)) {
    if (only_room_for(admission)) return tell_outcome(admission, now);
    if (auto opened = open_room_for(admission, now); !opened)
      return refuse(admission, opened.error(), now);
  }
  const std::string name = room_name(admission.ticket);
  Admission entering = admission;
  entering.pass = acceptor_.pass_for(rooms_->id_of(name).value_or(RoomId{}), admission.player);
  rooms_->enter(name, entering, now);
}

void Listener::admit_late(const Admission& admission, Instant now) {
  // A room that has moved here may have played the client's match elsewhere.
  if (config_.look_elsewhere && admission.redial) return config_.look_elsewhere(admission);
  tell_outcome(admission, now);
}

void Listener::tell_outcome(const Admission& admission, Instant now,
                            const std::optional<message::Outcome>& known) {
  const ConnectionId id = routes_.unused_id();
  if (Connection* const connection =
          late_arrivals_.admit(admission, query_of(admission), known, id, now))
    routes_.add(id, connection);
}

void Listener::redirect(const Admission& admission, RoomId room, ServerAddresses server,
                        Instant now) {
  const RoomPass pass = acceptor_.pass_for(room, admission.player);
  close(admission, CloseReason::moved({std::move(server), room, pass}), now);
}

void Listener::refuse(const Admission& admission, Error why, Instant now) {
  close(admission, CloseReason::rejected(std::move(why)), now);
}

void Listener::close(const Admission& admission, CloseReason reason, Instant now) {
  Connection(admission, routes_.unused_id(), now).close(std::move(reason), now, *sink_);
}

Expected<> Listener::open_room_for(const Admission& admission, Instant now) {
  if (admission.token_expired) return Error{ErrorCode::refused, "the token has expired"};
  if (!config_.tokens_open_rooms) return Error{ErrorCode::refused, "the token's room is not open"};
  const std::string name = room_name(admission.ticket);
  if (auto allowed = check_new_room(name); !allowed) return allowed;
  MatchPlan plan{
      .options = admission.ticket.options, .rematch = true, .room_id = draw_room_id(*entropy_)};
  return rooms_->open_for(admission, name, std::move(plan), now);
}

Expected<> Listener::check_new_room(const std::string& name) const {
  return !draining_ && rooms_->id_of(name) ? name_is_taken() : check_space();
}

Expected<> Listener::check_space() const {
  if (draining_) return Error{ErrorCode::refused, "the server is shutting down"};
  if (rooms_->room_count() >= config_.max_rooms) {
    return Error{ErrorCode::room_full, "the server has reached its limit of rooms"};
  }
  return config_.check_storage ? config_.check_storage() : Expected<>{};
}

DropCounts Listener::drops() const {
  DropCounts drops = acceptor_.drops();
  drops[DropReason::unknown_connection] += unknown_connections_;
  return drops;
}

}  // namespace backstep
