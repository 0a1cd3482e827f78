#include "room/host/host.hpp"

#include <algorithm>

namespace backstep {
namespace {

Error name_is_taken() { return {ErrorCode::refused, "a room of that name exists already"}; }

}  // namespace

Host::Host(HostConfig config, Entropy& entropy, DatagramSink& sink)
    : config_(std::move(config)),
      services_{.game = config_.game,
                .settings = config_.rooms,
                .loading = config_.loading,
                .compressing = config_.compressing,
                .entropy = &entropy,
                .sink = &sink,
                .memory = config_.memory.get(),
                .check_storage = config_.check_storage},
      acceptor_(config_.admission, entropy),
      routes_(config_.worker, entropy.draw<std::uint32_t>()),
      late_arrivals_(config_.find_outcome, config_.finding, sink,
                     [this](ConnectionId id) { routes_.remove(id); }) {}

std::optional<Admission> Host::receive(const Address& from, MutableBytes datagram, Instant now,
                                       std::int64_t unix_seconds) {
  const std::optional<ConnectionId> id = peek_connection_id(datagram);
  if (!id) return acceptor_.receive(from, datagram, unix_seconds, *services_.sink);
  const Route* const route = routes_.find(*id);
  if (route == nullptr) {
    ++services_.counters.drops[DropReason::unknown_connection];
  } else if (route->member != nullptr) {
    touch(*route->slot).receive(*route->member, from, datagram, now);
  } else {
    late_arrivals_.receive(*route->late_arrival, from, datagram, now);
  }
  return std::nullopt;
}

void Host::expect(Bytes datagram) const {
  const std::optional<ConnectionId> id = peek_connection_id(datagram);
  const Route* const route = id ? routes_.find(*id) : nullptr;
  if (route == nullptr || route->member == nullptr) return;
  route->member->prefetch();
  prefetch(&route->slot->index, &route->slot->room);
}

void Host::admit(const Admission& admission, Instant now) {
  const ConnectionId id = routes_.unused_id();
  const auto refuse = [&](Error error) {
    Connection(admission, id, now)
        .close(CloseReason::rejected(std::move(error)), now, *services_.sink);
  };
  if (routes_.size() >= config_.max_connections) {
    return refuse({ErrorCode::room_full, "the server has reached its limit of connections"});
  }

  // A redial, or a token that was minted for one opening of a room, leads to no other.
  const std::string name = room_name(admission.ticket);
  const Redial& redial = admission.redial;
  RoomId wanted = admission.ticket.room_id;
  if (wanted == RoomId{} && redial) wanted = redial.room;
  Slot* slot = find_slot(name);
  const bool is_bound = redial || wanted != RoomId{};
  if (is_bound &&
      (slot == nullptr || slot->room->id() != wanted || slot->room->is_too_late(admission))) {
    OutcomeQuery query{name, wanted, redial ? std::optional(MatchId{redial.match}) : std::nullopt};
    if (Connection* const connection = late_arrivals_.admit(admission, std::move(query), id, now)) {
      routes_.add(id, {.late_arrival = connection});
    }
    return;
  }

  if (slot == nullptr) {
    const Expected<Slot*> opened = open_room_for(admission, now);
    if (!opened) return refuse(opened.error());
    slot = *opened;
  }
  if (Member* const member = touch(*slot).admit(admission, id, now))
    routes_.add(id, {slot, member});
}

Expected<Host::Slot*> Host::open_room_for(const Admission& admission, Instant now) {
  if (admission.token_expired) return Error{ErrorCode::refused, "the token has expired"};
  if (!config_.tokens_open_rooms) return Error{ErrorCode::refused, "the token's room is not open"};
  const std::string name = room_name(admission.ticket);
  if (auto allowed = check_new_room(name, {}); !allowed) return allowed.error();
  const std::string& options = admission.ticket.options;
  MatchPlan plan{.options = options.empty() ? config_.default_options : options,
                 .rematch = true,
                 .room_id = draw_room_id(*services_.entropy)};
  return &add_room(name, name, std::move(plan), Room::Origin::client, now);
}

Expected<> Host::open_room(const std::string& name, MatchPlan plan, Instant now) {
  if (auto allowed = check_new_room(name, plan.roster); !allowed) return allowed;
  if (plan.room_id == RoomId{}) plan.room_id = draw_room_id(*services_.entropy);
  add_room(name, name, std::move(plan), Room::Origin::backend, now);
  return {};
}

Expected<> Host::resume_room(Checkpoint checkpoint, Instant now) {
  const std::string name = checkpoint.room.name;
  if (find_slot(name) != nullptr) return name_is_taken();
  add_room(name, std::move(checkpoint), now);
  return {};
}

Expected<> Host::check_new_room(const std::string& name, const std::vector<RosterEntry>& roster) {
  if (services_.draining) return Error{ErrorCode::refused, "the server is shutting down"};
  if (find_slot(name) != nullptr) return name_is_taken();
  if (rooms_.size() >= config_.max_rooms) {
    return Error{ErrorCode::room_full, "the server has reached its limit of rooms"};
  }
  const BackstepGame& game = config_.game->table();
  if (auto checked = Seating::check_roster(roster, game.max_players); !checked) return checked;
  const std::size_t least =
      std::min(config_.rooms.min_players.value_or(UINT32_MAX), game.min_players);
  if (!roster.empty() && roster.size() < least) {
    return Error{ErrorCode::invalid_argument, "the game needs " + std::to_string(least) +
                                                  " players, but the roster has " +
                                                  std::to_string(roster.size())};
  }
  return config_.check_storage();
}

template <class... Arguments>
Host::Slot& Host::add_room(const std::string& name, Arguments&&... arguments) {
  Slot& slot = rooms_.emplace(std::piecewise_construct, std::tuple(name), std::tuple())->second;
  slot.index = slots_.size();
  slot.room.emplace(Room::Parts{services_, config_.observe(name),
                                [this](ConnectionId id) { routes_.remove(id); }},
                    std::forward<Arguments>(arguments)...);
  slots_.push_back(&slot);
  deadlines_.push_back(Instant::min());
  return slot;
}

Host::Slot* Host::find_slot(const std::string& name) {
  for (auto [at, end] = rooms_.equal_range(name); at != end; ++at) {
    if (at->second.room->holds_its_name()) return &at->second;
  }
  return nullptr;
}

void Host::advance(Instant now) {
  late_arrivals_.advance(now);
  for (std::size_t index = slots_.size(); index-- > 0;) {
    if (deadlines_[index] > now) continue;
    Room& room = *slots_[index]->room;
    room.advance(now);
    deadlines_[index] = room.deadline();
    if (room.done()) remove_room(index);
  }
}

void Host::remove_room(std::size_t index) {
  auto removed = rooms_.lower_bound(slots_[index]->room->name());
  while (&removed->second != slots_[index]) ++removed;
  slots_[index] = slots_.back();
  slots_[index]->index = index;
  deadlines_[index] = deadlines_.back();
  slots_.pop_back();
  deadlines_.pop_back();
  rooms_.erase(removed);
}

Instant Host::deadline() const {
  return std::min(late_arrivals_.deadline(),
                  deadlines_.empty() ? never : std::ranges::min(deadlines_));
}

Room& Host::touch(Slot& slot) {
  deadlines_[slot.index] = Instant::min();
  return *slot.room;
}

Room* Host::find_room(const std::string& name) {
  Slot* const slot = find_slot(name);
  return slot != nullptr ? &touch(*slot) : nullptr;
}

void Host::each_room(const std::function<void(const Room&)>& visit) const {
  for (const auto& [name, slot] : rooms_) {
    if (slot.room->phase() != RoomPhase::closed) visit(*slot.room);
  }
}

void Host::suspend(Instant now) {
  for (auto& [name, slot] : rooms_) touch(slot).suspend(now);
  advance(now);
}

HostCounters Host::counters() const {
  HostCounters counters = services_.counters;
  counters.drops += acceptor_.drops();
  return counters;
}

}  // namespace backstep
