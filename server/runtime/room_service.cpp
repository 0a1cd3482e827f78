#include "server/runtime/room_service.hpp"

#include <algorithm>

#include "server/platform/clock.hpp"
#include "server/runtime/credentials.hpp"

namespace backstep {
namespace {

constexpr std::size_t max_options_size = 4096;
constexpr Duration max_storing_time = std::chrono::seconds{2};

/// For the answer of a worker that has carried a request out at the last moment.
constexpr Duration time_to_answer = std::chrono::milliseconds{500};
/// An opening that has begun is waited for, since an error must mean that there is no room.
constexpr Duration no_end_of_grace = std::chrono::hours{1};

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

}  // namespace

void RoomService::create_room(RoomRequest request, const Opened& done) {
  if (const Expected<> begun = begin_opening(std::move(request), done); !begun) done(begun.error());
}

Expected<> RoomService::begin_opening(RoomRequest request, const Opened& done) {
  const RoomRequest invited{
      .name = request.name, .roster = request.roster, .token_lifetime = request.token_lifetime};
  Expected<std::pair<BuildRef, order::Open>> planned = plan(std::move(request));
  if (!planned) return planned.error();
  auto invitations = invite(invited, planned->second.plan.room_id);
  if (!invitations) return invitations.error();

  auto opened = [done, invitations = *std::move(invitations)](const Expected<MatchId>& match) {
    if (!match) return done(match.error());
    done(OpenedRoom{std::uint64_t(*match), invitations});
  };
  return supervisor_->ask<void>(
      [this, planned = *std::move(planned), opened](const auto& answer) mutable {
        const Expected<> allowed = supervisor_->listener().check_new_room(planned.second.name);
        answer(allowed ? supervisor_->rooms().open(planned.first, std::move(planned.second), opened)
                       : allowed);
      },
      no_end_of_grace);
}

Expected<std::pair<BuildRef, order::Open>> RoomService::plan(RoomRequest request) const {
  if (auto checked = check(request); !checked) return checked.error();
  MatchPlan plan{.options = request.options,
                 .seed = request.seed,
                 .rematch = request.rematch,
                 .room_id = draw_room_id(system_entropy())};
  for (const auto& [player, seat, trusted] : request.roster)
    plan.roster.push_back({player, seat, trusted});
  Expected<BuildRef> build = builds_->find(request.build);
  if (!request.saved_game.empty()) {
    const Expected<ReplayFile> file = ReplayFile::from_bytes(request.saved_game);
    if (!file) return file.error();
    plan.options = file->header().setup.options;
    if (request.build.empty()) build = builds_->find(tag_of(file->header().game));
  }
  if (!build) return build.error();
  const GameDescription& game = *(*build)->game;
  const Expected<> sound = check_roster(plan.roster, game.min_players, game.identity.max_players,
                                        room_settings(*options_));
  if (!sound) return sound.error();
  return std::pair(*build, order::Open{request.name, std::move(plan), Room::Origin::backend,
                                       std::move(request.saved_game)});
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
  const std::string name = Listener::room_name({.room = request.room});
  const Expected<RoomId> room = match ? opening_of(name, MatchId{*match}) : opening_of(name);
  if (!room) return room.error();
  return issue(std::move(request), *room);
}

Expected<RoomId> RoomService::opening_of(const std::string& name) const {
  return supervisor_->ask<RoomId>([this, name](const auto& answer) {
    const SupervisedRoom* const open = supervisor_->rooms().find(name);
    answer(open != nullptr && open->is_by_backend() ? open->id() : RoomId{});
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
  return supervisor_->survey<std::vector<RoomInfo>>(true,
                                                    [this] { return supervisor_->rooms().list(); });
}

Expected<> RoomService::act(const std::string& name, order::Action action) {
  const Instant expires = steady_now() + Supervisor::patience;
  return supervisor_->ask<void>(
      [this, name, expires, action = std::move(action)](const auto& answer) mutable {
        SupervisedRoom* const room = supervisor_->rooms().find(name);
        if (room == nullptr) return answer(no_such_room());
        room->act(std::move(action), expires, answer);
      },
      time_to_answer);
}

Expected<> RoomService::change_room(const std::string& name, order::Action action) {
  if (auto changed = act(name, std::move(action)); !changed) return changed;
  // The change has been made whatever the disk does, so a slow or failing one is no error.
  const auto stored = std::make_shared<std::promise<void>>();
  const std::future<void> done = stored->get_future();
  journal_->when_stored([stored](const Expected<>& /*outcome*/) { stored->set_value(); });
  done.wait_for(max_storing_time);
  return {};
}

Expected<> RoomService::send_command(const std::string& room, Buffer command) {
  return act(room, order::Command{std::move(command)});
}

Expected<> RoomService::kick(const std::string& room, PlayerId player) {
  return change_room(room, order::Kick{player});
}

Expected<> RoomService::close_room(const std::string& room) {
  return change_room(room, order::Stop{});
}

}  // namespace backstep
