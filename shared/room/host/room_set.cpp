#include "room/host/room_set.hpp"

#include <algorithm>

namespace backstep {

RoomSet::RoomSet(Config config, Entropy& entropy, DatagramSink& sink)
    : services_{.game = std::move(config.game),
                .settings = config.settings,
                .executors = std::move(config.executors),
                .entropy = &entropy,
                .sink = &sink},
      distrusts_neighbours_(config.distrusts_neighbours),
      serving_(config.serving),
      routes_(config.worker, entropy.draw<std::uint32_t>()) {}

template <class... Arguments>
void RoomSet::add(RoomId room_id, std::unique_ptr<RoomObserver> observer,
                  Arguments&&... arguments) {
  Slot& slot = rooms_[room_id];
  slot.room_id = room_id;
  slot.index = slots_.size();
  slots_.push_back(&slot);
  deadlines_.push_back(Instant::min());
  // It stays on when they have gone, as the last of them may have left damage behind.
  services_.checks_states |= distrusts_neighbours_ && rooms_.size() > 1;
  if (serving_ != nullptr) serving_->store(room_id, std::memory_order_relaxed);
  slot.room.emplace(
      Room::Parts{services_, std::move(observer), [this](ConnectionId id) { routes_.remove(id); }},
      std::forward<Arguments>(arguments)...);
}

void RoomSet::open(std::unique_ptr<RoomObserver> observer, const std::string& name, MatchPlan plan,
                   Room::Origin origin, Instant now) {
  const RoomId id = plan.room_id;
  add(id, std::move(observer), name, std::move(plan), origin, now);
}

void RoomSet::resume(std::unique_ptr<RoomObserver> observer, Checkpoint checkpoint, Instant now) {
  const RoomId id = checkpoint.room.id;
  add(id, std::move(observer), std::move(checkpoint), now);
}

void RoomSet::remove(RoomId room_id, Instant now) {
  const auto found = rooms_.find(room_id);
  if (found == rooms_.end()) return;
  touch(found->second).leave(now);
  erase(found->second);
}

void RoomSet::erase(Slot& slot) {
  const std::size_t index = slot.index;
  slots_[index] = slots_.back();
  slots_[index]->index = index;
  deadlines_[index] = deadlines_.back();
  slots_.pop_back();
  deadlines_.pop_back();
  rooms_.erase(RoomId{slot.room_id});
}

Room& RoomSet::touch(Slot& slot) {
  deadlines_[slot.index] = Instant::min();
  if (serving_ != nullptr) serving_->store(slot.room_id, std::memory_order_relaxed);
  return *slot.room;
}

void RoomSet::admit(RoomId room_id, const Admission& admission, Instant now) {
  Slot& slot = rooms_.at(room_id);
  const ConnectionId id = routes_.unused_id();
  if (Member* const member = touch(slot).admit(admission, id, now))
    routes_.add(id, {&slot, member});
}

void RoomSet::receive(const Address& from, MutableBytes datagram, Instant now) {
  const std::optional<ConnectionId> id = peek_connection_id(datagram);
  if (const Route* const route = id ? routes_.find(*id) : nullptr) {
    touch(*route->slot).receive(*route->member, from, datagram, now);
  } else {
    ++services_.counters.drops[DropReason::unknown_connection];
  }
}

void RoomSet::expect(Bytes datagram) const {
  const std::optional<ConnectionId> id = peek_connection_id(datagram);
  const Route* const route = id ? routes_.find(*id) : nullptr;
  if (route == nullptr) return;
  route->member->prefetch();
  prefetch(&route->slot->room_id, &route->slot->room);
}

void RoomSet::advance(Instant now) {
  for (std::size_t index = slots_.size(); index-- > 0;) {
    if (deadlines_[index] > now) continue;
    Room& room = touch(*slots_[index]);
    room.advance(now);
    deadlines_[index] = room.deadline();
    if (room.done()) erase(*slots_[index]);
  }
}

Instant RoomSet::deadline() const {
  return deadlines_.empty() ? never : std::ranges::min(deadlines_);
}

Room* RoomSet::find(RoomId room_id) {
  const auto found = rooms_.find(room_id);
  return found != rooms_.end() ? &touch(found->second) : nullptr;
}

const Room* RoomSet::peek(RoomId room_id) const {
  const auto found = rooms_.find(room_id);
  return found != rooms_.end() ? &*found->second.room : nullptr;
}

void RoomSet::each_room(const std::function<void(const Room&)>& visit) const {
  for (const auto& [room_id, slot] : rooms_) {
    if (slot.room->phase() != RoomPhase::closed) visit(*slot.room);
  }
}

void RoomSet::suspend(Instant now) {
  for (auto& [room_id, slot] : rooms_) touch(slot).suspend(now);
  advance(now);
}

}  // namespace backstep
