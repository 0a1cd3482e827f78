#include "server/runtime/room_service.hpp"

#include <algorithm>

#include "replay/saved_game.hpp"
#include "server/platform/clock.hpp"
#include "server/runtime/credentials.hpp"

namespace backstep {
namespace {

constexpr std::size_t max_options_size = 4096;
constexpr Duration max_loading_time = std::chrono::seconds{60};

Expected<> check(const RoomRequest& request) {
  if (request.name.empty()) return Error{ErrorCode::invalid_argument, "a room needs a name"};
  if (auto named = encode_ticket({.room = request.name}); !named) return named.error();
  if (request.options.size() > max_options_size) {
    return Error{ErrorCode::limit_exceeded,
                 "a match's options are limited to " + std::to_string(max_options_size) + " bytes"};
  }
  if (request.options.find('\0') != std::string::npos) {
    return Error{ErrorCode::invalid_argument, "a match's options cannot hold a NUL"};
  }
  if (!request.options.empty() && !request.saved_game.empty()) {
    return Error{ErrorCode::invalid_argument, "a saved game has its own options: give no others"};
  }
  if (request.roster.size() > BACKSTEP_MAX_PLAYERS) {
    return Error{ErrorCode::limit_exceeded,
                 "a roster is limited to " + std::to_string(BACKSTEP_MAX_PLAYERS) + " seats"};
  }
  return {};
}

RoomInfo describe(const std::string& name, const Room& room) {
  RoomInfo info{.name = name};
  if (const HostedMatch* const match = room.match()) {
    using enum RoomInfo::Phase;
    info.phase = match->end() ? ended : match->started() ? playing : waiting;
    info.match = std::uint64_t(match->setup().id);
    info.tick = match->match().tick();
  }
  for (const Seating::Holder& holder : room.membership().seating().holders()) {
    for (const Seat seat : holder.seats) {
      info.players.push_back({holder.player, seat, holder.forfeit_at == never});
    }
  }
  std::ranges::sort(info.players, {}, &RoomInfo::Player::seat);
  info.spectators =
      std::ranges::count(room.membership().members(), Audience::spectator, &Member::audience);
  return info;
}

}  // namespace

Expected<OpenedRoom> RoomService::create_room(RoomRequest request) {
  if (auto checked = check(request); !checked) return checked.error();
  auto invitations = invite(request);
  if (!invitations) return invitations.error();
  MatchPlan plan{.options = request.options.empty() ? options_->match_options : request.options,
                 .seed = request.seed};
  if (!request.saved_game.empty()) {
    auto saved = load_saved_game(game_, ReplayFile::from_bytes(request.saved_game));
    if (!saved) return saved.error();
    plan = {.options = saved->options, .saved_snapshot = std::move(saved->snapshot)};
  }
  for (RoomRequest::Place& place : request.roster) {
    plan.roster.push_back({place.player, place.seat, std::move(place.trusted)});
  }

  Worker& worker = workers_->owner_of(request.name);
  const auto failure = worker.ask([name = request.name, plan = std::move(plan)](Worker& self) {
    return self.open_room(name, plan);
  });
  if (!failure) return failure.error();
  const auto look = [name = request.name, failure = *failure](Worker& self) -> Expected<RoomInfo> {
    const Room* const room = self.host().find_room(name);
    if (room == nullptr) return *failure;
    return describe(name, *room);
  };
  for (const Instant deadline = steady_now() + max_loading_time; steady_now() < deadline;) {
    const Expected<RoomInfo> room = worker.ask(look);
    if (!room) return room.error();
    if (room->phase != RoomInfo::Phase::loading) {
      return OpenedRoom{room->match, *std::move(invitations)};
    }
    std::this_thread::sleep_for(job_poll_interval);
  }
  return Error{ErrorCode::timed_out, "the game is still loading the room's data"};
}

Expected<std::vector<OpenedRoom::Invitation>> RoomService::invite(
    const RoomRequest& request) const {
  std::vector<OpenedRoom::Invitation> invitations;
  for (const RoomRequest::Place& place : request.roster) {
    if (std::ranges::count(invitations, place.player, &OpenedRoom::Invitation::player) > 0)
      continue;
    const auto seats =
        std::ranges::count(request.roster, place.player, &RoomRequest::Place::player);
    Expected<Buffer> token = make_token({.player = place.player,
                                         .room = request.name,
                                         .seats = static_cast<std::uint8_t>(seats),
                                         .lifetime = request.token_lifetime});
    if (!token) return token.error();
    invitations.push_back({place.player, *std::move(token)});
  }
  return invitations;
}

Expected<Buffer> RoomService::make_token(TokenRequest request) const {
  request.servers.clear();
  for (const Address& address : settings_->advertised)
    request.servers.push_back(to_string(address));
  request.protocol_id = options_->protocol_id;
  return issue_token(settings_->key, request);
}

Expected<std::vector<RoomInfo>> RoomService::rooms() {
  const auto lists = workers_->ask_each<std::vector<RoomInfo>>([](Worker& self) {
    std::vector<RoomInfo> rooms;
    self.host().each_room(
        [&](const std::string& name, const Room& room) { rooms.push_back(describe(name, room)); });
    return rooms;
  });
  if (!lists) return lists.error();
  std::vector<RoomInfo> all;
  for (const std::vector<RoomInfo>& some : *lists) all.insert(all.end(), some.begin(), some.end());
  std::ranges::sort(all, {}, &RoomInfo::name);
  return all;
}

Expected<> RoomService::with_room(const std::string& name,
                                  std::function<Expected<>(Room&)> action) {
  return workers_->owner_of(name).ask(
      [name, action = std::move(action)](Worker& self) -> Expected<> {
        if (Room* const room = self.host().find_room(name)) return action(*room);
        return Error{ErrorCode::not_found, "there is no room of that name"};
      });
}

Expected<> RoomService::send_command(const std::string& room, Buffer command) {
  return with_room(room, [bytes = std::move(command)](Room& it) { return it.send_command(bytes); });
}

Expected<> RoomService::kick(const std::string& room, PlayerId player) {
  return with_room(room, [player](Room& it) { return it.kick(player, steady_now()); });
}

Expected<> RoomService::close_room(const std::string& room) {
  return with_room(room, [](Room& it) -> Expected<> {
    it.stop(steady_now());
    return {};
  });
}

}  // namespace backstep
