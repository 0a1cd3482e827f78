#include "room/host/host.hpp"

#include <algorithm>

namespace backstep {

Host::Host(HostConfig config, Entropy& entropy, DatagramSink& sink)
    : config_(std::move(config)),
      services_{
          config_.game, config_.rooms, config_.loading, config_.compressing, &entropy, &sink, {}},
      acceptor_(config_.admission, entropy),
      routes_(config_.worker, entropy.draw<std::uint32_t>()) {}

std::optional<Admission> Host::receive(const Address& from, MutableBytes datagram, Instant now,
                                       std::int64_t unix_seconds) {
  const std::optional<ConnectionId> id = peek_connection_id(datagram);
  if (!id) return acceptor_.receive(from, datagram, unix_seconds, *services_.sink);
  if (const Route* const route = routes_.find(*id)) {
    touch(*route->slot).receive(*route->member, from, datagram, now);
  } else {
    ++services_.counters.drops[DropReason::unknown_connection];
  }
  return std::nullopt;
}

void Host::expect(Bytes datagram) const {
  const std::optional<ConnectionId> id = peek_connection_id(datagram);
  if (const Route* const route = id ? routes_.find(*id) : nullptr) {
    route->member->prefetch();
    prefetch(&route->slot->index, &route->slot->room);
  }
}

void Host::admit(const Admission& admission, Instant now) {
  const ConnectionId id = routes_.unused_id();

  const Expected<Slot*> slot = room_for(admission, now);
  if (!slot) {
    Connection(admission, id, now).close(CloseReason::rejected(slot.error()), now, *services_.sink);
    return;
  }
  if (Member* const member = touch(**slot).admit(admission, id, now))
    routes_.add(id, {*slot, member});
}

Expected<Host::Slot*> Host::room_for(const Admission& admission, Instant now) {
  if (routes_.size() >= config_.max_connections) {
    return Error{ErrorCode::room_full, "the server has reached its limit of connections"};
  }
  const std::string name = room_name(admission.ticket);
  if (const auto found = rooms_.find(name); found != rooms_.end()) return &found->second;
  if (admission.token_expired) return Error{ErrorCode::refused, "the token has expired"};
  if (!config_.tokens_open_rooms) return Error{ErrorCode::refused, "the token's room is not open"};
  const std::string& options = admission.ticket.options;
  return add_room(name, {},
                  MatchPlan{.options = options.empty() ? config_.default_options : options},
                  Room::Origin::client, now);
}

template <class... Arguments>
Expected<Host::Slot*> Host::add_room(const std::string& name,
                                     const std::vector<RosterEntry>& roster,
                                     Arguments&&... arguments) {
  if (services_.draining) return Error{ErrorCode::refused, "the server is shutting down"};
  if (rooms_.contains(name)) return Error{ErrorCode::refused, "a room of that name exists already"};
  if (rooms_.size() >= config_.max_rooms) {
    return Error{ErrorCode::room_full, "the server has reached its limit of rooms"};
  }
  if (auto checked = Seating::check_roster(roster, config_.game->table().max_players); !checked) {
    return checked.error();
  }
  Slot& slot = rooms_[name];
  slot.name = name;
  slot.index = slots_.size();
  slot.room.emplace(
      services_, config_.observe(name), [this](ConnectionId id) { routes_.remove(id); },
      std::forward<Arguments>(arguments)...);
  slots_.push_back(&slot);
  deadlines_.push_back(Instant::min());
  return &slot;
}

Expected<> Host::open_room(const std::string& name, MatchPlan plan, Instant now) {
  const std::vector<RosterEntry> roster = plan.roster;
  const Expected<Slot*> slot = add_room(name, roster, std::move(plan), Room::Origin::backend, now);
  return slot ? Expected<>{} : slot.error();
}

Expected<> Host::resume_room(const std::string& name, ResumedMatch match, Instant now) {
  const std::vector<RosterEntry> roster = match.setup.roster;
  const Expected<Slot*> slot = add_room(name, roster, std::move(match), now);
  return slot ? Expected<>{} : slot.error();
}

void Host::advance(Instant now) {
  for (std::size_t index = slots_.size(); index-- > 0;) {
    if (deadlines_[index] > now) continue;
    Room& room = *slots_[index]->room;
    room.advance(now);
    deadlines_[index] = room.deadline();
    if (room.done()) remove_room(index);
  }
}

void Host::remove_room(std::size_t index) {
  const auto removed = rooms_.find(slots_[index]->name);
  slots_[index] = slots_.back();
  slots_[index]->index = index;
  deadlines_[index] = deadlines_.back();
  slots_.pop_back();
  deadlines_.pop_back();
  rooms_.erase(removed);
}

Instant Host::deadline() const { return deadlines_.empty() ? never : std::ranges::min(deadlines_); }

Room& Host::touch(Slot& slot) {
  deadlines_[slot.index] = Instant::min();
  return *slot.room;
}

Room* Host::find_room(const std::string& name) {
  const auto found = rooms_.find(name);
  return found != rooms_.end() ? &touch(found->second) : nullptr;
}

void Host::each_room(const std::function<void(const std::string&, const Room&)>& visit) const {
  for (const auto& [name, slot] : rooms_) visit(name, *slot.room);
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
