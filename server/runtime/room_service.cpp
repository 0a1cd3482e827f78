#include "server/runtime/room_service.hpp"

#include <algorithm>

#include "replay/saved_game.hpp"
#include "server/platform/clock.hpp"
#include "server/runtime/credentials.hpp"

namespace backstep {
namespace {

constexpr std::size_t max_options_size = 4096;
constexpr Duration max_storing_time = std::chrono::seconds{2};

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

RoomInfo describe(const Room& room) {
  RoomInfo info{.name = room.name()};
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

void RoomService::create_room(RoomRequest request, const Opened& done) {
  if (const Expected<> begun = begin_opening(std::move(request), done); !begun) done(begun.error());
}

Expected<> RoomService::begin_opening(RoomRequest request, const Opened& done) {
  if (auto checked = check(request); !checked) return checked;
  Expected<MatchPlan> plan = plan_for(request);
  if (!plan) return plan.error();
  auto invitations = invite(request, plan->room_id);
  if (!invitations) return invitations.error();

  auto opened = [done, invitations = *std::move(invitations)](const Expected<MatchId>& match) {
    if (!match) return done(match.error());
    done(OpenedRoom{std::uint64_t(*match), invitations});
  };
  return workers_->owner_of(request.name)
      .ask([name = request.name, plan = *std::move(plan), opened](Worker& self) mutable {
        return self.open_room(name, std::move(plan), std::move(opened));
      });
}

Expected<MatchPlan> RoomService::plan_for(const RoomRequest& request) const {
  MatchPlan plan{.options = request.options.empty() ? options_->match_options : request.options,
                 .seed = request.seed,
                 .rematch = request.rematch,
                 .room_id = draw_room_id(system_entropy())};
  for (const auto& [player, seat, trusted] : request.roster)
    plan.roster.push_back({player, seat, trusted});
  if (request.saved_game.empty()) return plan;
  Expected<SavedGame> saved = load_saved_game(game_, ReplayFile::from_bytes(request.saved_game));
  if (!saved) return saved.error();
  plan.options = std::move(saved->options);
  plan.saved_snapshot = std::move(saved->snapshot);
  return plan;
}

Expected<std::vector<OpenedRoom::Invitation>> RoomService::invite(const RoomRequest& request,
                                                                  RoomId room) const {
  std::vector<OpenedRoom::Invitation> invitations;
  for (const RoomRequest::Place& place : request.roster) {
    if (std::ranges::count(invitations, place.player, &OpenedRoom::Invitation::player) > 0) {
      continue;
    }
    const auto seats =
        std::ranges::count(request.roster, place.player, &RoomRequest::Place::player);
    Expected<Buffer> token = issue({.player = place.player,
                                    .room = request.name,
                                    .seats = static_cast<std::uint8_t>(seats),
                                    .lifetime = request.token_lifetime},
                                   room);
    if (!token) return token.error();
    invitations.push_back({place.player, *std::move(token)});
  }
  return invitations;
}

Expected<Buffer> RoomService::make_token(TokenRequest request,
                                         std::optional<std::uint64_t> match) const {
  const std::string name = Host::room_name({.room = request.room});
  const Expected<RoomId> room = match ? opening_of(name, MatchId{*match}) : opening_of(name);
  if (!room) return room.error();
  return issue(std::move(request), *room);
}

Expected<RoomId> RoomService::opening_of(const std::string& name) const {
  return workers_->owner_of(name).ask([name](Worker& self) -> Expected<RoomId> {
    const Room* const open = self.host().find_room(name);
    return open != nullptr && open->origin() == Room::Origin::backend ? open->id() : RoomId{};
  });
}

Expected<RoomId> RoomService::opening_of(const std::string& name, MatchId match) const {
  const std::optional<RoomId> room = journal_->store().room_of(match, name);
  if (room && *room != RoomId{}) return *room;
  return Error{ErrorCode::not_found, "the server knows of no such match in a room of that name"};
}

Expected<Buffer> RoomService::issue(TokenRequest request, RoomId room) const {
  request.servers.clear();
  for (const Address& address : settings_->advertised)
    request.servers.push_back(to_string(address));
  request.protocol_id = options_->protocol_id;
  return issue_token(settings_->key, request, room);
}

Expected<std::vector<RoomInfo>> RoomService::rooms() {
  const auto lists = workers_->ask_each<std::vector<RoomInfo>>([](Worker& self) {
    std::vector<RoomInfo> rooms;
    self.host().each_room([&](const Room& room) { rooms.push_back(describe(room)); });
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

Expected<> RoomService::change_room(const std::string& name,
                                    std::function<Expected<>(Room&)> action) {
  if (auto changed = with_room(name, std::move(action)); !changed) return changed;
  // The change has been made whatever the disk does, so a slow or failing one is no error.
  const auto stored = std::make_shared<std::promise<void>>();
  const std::future<void> done = stored->get_future();
  journal_->when_stored([stored](const Expected<>& /*outcome*/) { stored->set_value(); });
  done.wait_for(max_storing_time);
  return {};
}

Expected<> RoomService::send_command(const std::string& room, Buffer command) {
  return with_room(room, [bytes = std::move(command)](Room& it) { return it.send_command(bytes); });
}

Expected<> RoomService::kick(const std::string& room, PlayerId player) {
  return change_room(room, [player](Room& it) { return it.kick(player, steady_now()); });
}

Expected<> RoomService::close_room(const std::string& room) {
  return change_room(room, [](Room& it) -> Expected<> {
    it.stop(steady_now());
    return {};
  });
}

}  // namespace backstep
