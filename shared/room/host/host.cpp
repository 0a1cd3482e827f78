#include "room/host/host.hpp"

namespace backstep {

Host::Host(HostConfig config, Entropy& entropy, DatagramSink& sink)
    : config_(std::move(config)),
      entropy_(&entropy),
      listener_(config_.admission, config_.listener, *this, entropy, sink),
      rooms_({config_.game, config_.rooms, config_.executors}, entropy, sink) {}

std::optional<Admission> Host::receive(const Address& from, MutableBytes datagram, Instant now,
                                       std::int64_t unix_seconds) {
  const std::optional<ConnectionId> id = peek_connection_id(datagram);
  if (!id || worker_of(*id) == Listener::worker)
    return listener_.receive(from, datagram, now, unix_seconds);
  rooms_.receive(from, datagram, now);
  return std::nullopt;
}

void Host::advance(Instant now) {
  listener_.advance(now);
  rooms_.advance(now);
}

Expected<> Host::open_room(const std::string& name, MatchPlan plan, Instant now) {
  const BackstepGame& game = config_.game->table();
  if (auto allowed = listener_.check_new_room(name); !allowed) return allowed;
  if (auto sound = check_roster(plan.roster, game.min_players, game.max_players, config_.rooms);
      !sound)
    return sound;
  if (plan.room_id == RoomId{}) plan.room_id = draw_room_id(*entropy_);
  rooms_.open(config_.observe(name), name, std::move(plan), Room::Origin::backend, now);
  return {};
}

Expected<> Host::resume_room(Checkpoint checkpoint, Instant now) {
  if (id_of(checkpoint.room.name) || rooms_.peek(checkpoint.room.id) != nullptr)
    return name_is_taken();
  std::unique_ptr<RoomObserver> observer = config_.observe(checkpoint.room.name);
  rooms_.resume(std::move(observer), std::move(checkpoint), now);
  return {};
}

void Host::drain() {
  listener_.drain();
  rooms_.drain();
}

HostCounters Host::counters() const {
  HostCounters counters = rooms_.counters();
  counters.drops += listener_.drops();
  return counters;
}

std::optional<RoomId> Host::id_of(const std::string& name) const {
  std::optional<RoomId> found;
  rooms_.each_room([&](const Room& room) {
    if (room.holds_its_name() && room.name() == name) found = room.id();
  });
  return found;
}

Expected<> Host::open_for(const Admission& /*admission*/, const std::string& name, MatchPlan plan,
                          Instant now) {
  if (plan.options.empty()) plan.options = config_.default_options;
  rooms_.open(config_.observe(name), name, std::move(plan), Room::Origin::client, now);
  return {};
}

void Host::enter(const std::string& name, const Admission& admission, Instant now) {
  const RoomId id = *id_of(name);
  if (rooms_.peek(id)->is_too_late(admission)) return listener_.admit_late(admission, now);
  rooms_.admit(id, admission, now);
}

}  // namespace backstep
