#include "server/runtime/supervisor/fleet_driver.hpp"

#include <algorithm>
#include <csignal>

namespace backstep {
namespace {

/// Each match has one read under way at most.
constexpr std::size_t max_reads = 1 << 20;
/// Less than the server that has passed the request on waits.
constexpr Duration action_lifetime = std::chrono::seconds{2};

/// The lease depends on this thread, so it gives way to nobody.
void become_store_thread(const char* name) {
  name_thread(name);
  sigset_t broken_pipe;
  sigemptyset(&broken_pipe);
  sigaddset(&broken_pipe, SIGPIPE);
  pthread_sigmask(SIG_BLOCK, &broken_pipe, nullptr);
}

Error lacks_the_build() {
  return {ErrorCode::incompatible, "the server does not have the match's build"};
}

}  // namespace

FleetDriver::FleetDriver(const Config& config, const Parts& parts)
    : parts_(parts),
      max_rooms_(config.max_rooms),
      max_connections_(config.max_connections),
      memory_limit_(config.memory_limit),
      connection_(config.store),
      store_thread_("backstep-store", 1, 1, become_store_thread),
      reader_("backstep-copy", max_reads),
      fleet_(
          {.fleet = config.fleet,
           .addresses = config.addresses,
           .orphan_time = config.orphan_time,
           .rooms = *this,
           .journal = parts.journal,
           .folder = parts.folder,
           .log = parts.log,
           .entropy = system_entropy(),
           .now = steady_now,
           .reading =
               [this](const std::function<void()>& job) {
                 if (!reader_.post(job)) job();
               },
           .post = [&jobs = parts.jobs](std::function<void()> job) { jobs.post(std::move(job)); },
           .awaits_upload = config.awaits_upload}) {}

void FleetDriver::advance() {
  fleet_.advance();
  std::vector<Transaction> batch = fleet_.store().take_batch();
  if (batch.empty()) return;
  // There is always space, as only one batch is out at a time.
  static_cast<void>(store_thread_.post([this, batch = std::move(batch)] {
    parts_.jobs.post([this, outcomes = connection_.run(batch)]() mutable {
      fleet_.store().finish_batch(std::move(outcomes));
    });
  }));
}

void FleetDriver::finish() {
  store_thread_.finish();
  reader_.finish();
}

std::vector<BuildRef> FleetDriver::builds_with(std::uint64_t fingerprint,
                                               const std::string& revision) const {
  std::vector<BuildRef> builds = parts_.builds.list().active;
  keep_candidates(builds, fingerprint, revision);
  return builds;
}

ServerListing FleetDriver::listing() const {
  ServerListing listing{
      .rooms = static_cast<std::uint32_t>(parts_.rooms.room_count()),
      .is_open = parts_.listener.check_space() && parts_.rooms.reserved_memory() < memory_limit_};
  for (const BuildRef& build : parts_.builds.list().active)
    listing.builds.push_back(fingerprint(build->game->identity));
  return listing;
}

LocalRooms::Presence FleetDriver::presence(RoomId id) const {
  const SupervisedRoom* const room = parts_.rooms.find(id);
  return room != nullptr ? room->presence() : Presence::absent;
}

Expected<GameRef> FleetDriver::check_room(const StoredRoom& room, Load promised) const {
  const std::vector<BuildRef> builds = builds_with(room.build, room.record.build);
  if (builds.empty()) return lacks_the_build();
  if (auto allowed = parts_.listener.check_new_room(room.record.name); !allowed)
    return allowed.error();
  if (presence(room.record.id) != Presence::absent) return name_is_taken();
  if (parts_.rooms.room_count() + promised.rooms >= max_rooms_)
    return Error{ErrorCode::room_full, "the server is about to reach its limit of rooms"};
  if (parts_.listener.connection_count() + room.record.claims.size() > max_connections_)
    return Error{ErrorCode::room_full, "the server has no space for the players' connections"};
  const std::size_t reserved = parts_.rooms.reserved_memory() + promised.memory;
  if (room.memory > memory_limit_ - std::min(memory_limit_, reserved)) return out_of_memory();
  return builds.front()->game;
}

Expected<> FleetDriver::resume(const GameRef& game, Checkpoint checkpoint, std::size_t memory) {
  SupervisedRoom* const room = parts_.rooms.find(checkpoint.room.id);
  if (!checkpoint.is_provisional && room != nullptr && room->presence() == Presence::standing_by) {
    room->take_over(std::move(checkpoint));
    return {};
  }
  const std::vector<BuildRef> builds =
      builds_with(fingerprint(game->identity), checkpoint.room.build);
  return builds.empty() ? lacks_the_build()
                        : parts_.rooms.resume(builds, checkpoint, std::min(memory, memory_limit_));
}

void FleetDriver::set_fallbacks(RoomId id, std::vector<ServerAddresses> servers) {
  if (SupervisedRoom* const room = parts_.rooms.find(id)) room->set_fallbacks(std::move(servers));
}

void FleetDriver::depart(RoomId id, const ServerAddresses& server) {
  if (SupervisedRoom* const room = parts_.rooms.find(id)) room->depart(server);
}

std::optional<Baton> FleetDriver::baton(RoomId id) const {
  const SupervisedRoom* const room = parts_.rooms.find(id);
  return room != nullptr ? room->baton() : std::nullopt;
}

void FleetDriver::let_go(RoomId id) {
  if (SupervisedRoom* const room = parts_.rooms.find(id)) room->let_go();
}

void FleetDriver::act(RoomId id, RoomAction action, std::function<void(Expected<>)> done) {
  SupervisedRoom* const room = parts_.rooms.find(id);
  if (room == nullptr) return done(no_such_room());
  room->act(std::move(action), steady_now() + action_lifetime, std::move(done));
}

}  // namespace backstep
