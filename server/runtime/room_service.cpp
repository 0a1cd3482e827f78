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

/// For a request that is passed on to another server.
constexpr Duration time_to_forward = std::chrono::seconds{4};

/// A token has space for this many addresses of any kind, beside the most trusted data.
constexpr std::size_t max_token_addresses = 16;

Error is_in_no_fleet() {
  return {ErrorCode::refused, "the server is in no fleet: start it with --store"};
}

ServerInfo describe(const ServerListing& listing) {
  ServerInfo info{.rooms = listing.rooms, .is_open = listing.is_open};
  for (const Address& address : listing.addresses) info.addresses.push_back(to_string(address));
  return info;
}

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
  if (auto is_free = check_name_in_fleet(invited.name); !is_free) return is_free;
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

Expected<> RoomService::check_name_in_fleet(const std::string& name) const {
  if (!supervisor_->is_in_fleet()) return {};
  const Expected<bool> is_taken = supervisor_->ask<bool>([this, name](const auto& answer) {
    supervisor_->fleet().find(name, [this, answer](const Expected<Whereabouts>& found) {
      answer(found && found->owner.server != supervisor_->fleet().id());
    });
  });
  if (!is_taken || !*is_taken) return {};
  return Error{ErrorCode::refused,
               "a room of that name exists already, on another server of the fleet"};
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
  const std::vector<std::string> servers = servers_for(room);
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
                                   room, servers);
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
  return issue(std::move(request), *room, servers_for(*room));
}

Expected<RoomId> RoomService::opening_of(const std::string& name) const {
  return supervisor_->ask<RoomId>([this, name](const auto& answer) {
    const SupervisedRoom* const open = supervisor_->rooms().find(name);
    if (open != nullptr || !supervisor_->is_in_fleet())
      return answer(open != nullptr && open->is_by_backend() ? open->id() : RoomId{});
    supervisor_->fleet().find(name, [answer](const Expected<Whereabouts>& found) {
      if (!found && found.error().code != ErrorCode::not_found) return answer(found.error());
      answer(found && found->room->record.by_backend ? found->room->record.id : RoomId{});
    });
  });
}

Expected<RoomId> RoomService::opening_of(const std::string& name, MatchId match) const {
  const std::optional<RoomId> room = journal_->store().room_of(match, name);
  if (room && *room != RoomId{}) return *room;
  if (supervisor_->is_in_fleet()) {
    Expected<RoomId> found = supervisor_->ask<RoomId>([this, name, match](const auto& answer) {
      supervisor_->fleet().find_opening(name, match, answer);
    });
    if (found || found.error().code != ErrorCode::not_found) return found;
  }
  return Error{ErrorCode::not_found, "the server knows of no such match in a room of that name"};
}

std::vector<std::string> RoomService::servers_for(RoomId room) const {
  std::vector<std::string> servers;
  servers.reserve(max_token_addresses);
  for (const Address& address : settings_->advertised) servers.push_back(to_string(address));
  if (!supervisor_->is_in_fleet()) return servers;
  const auto others =
      supervisor_->ask<std::vector<ServerAddresses>>([this, room](const auto& answer) {
        answer(supervisor_->fleet().registry().fallbacks_for(room, std::nullopt));
      });
  if (!others) return servers;
  for (const Address& address : std::views::join(*others)) {
    if (servers.size() < max_token_addresses) servers.push_back(to_string(address));
  }
  return servers;
}

Expected<Buffer> RoomService::issue(TokenRequest request, RoomId room,
                                    std::vector<std::string> servers) const {
  request.servers = std::move(servers);
  request.protocol_id = options_->protocol_id;
  return issue_token(settings_->key, request, room, settings_->advertised.size());
}

Expected<std::vector<RoomInfo>> RoomService::rooms() {
  return supervisor_->survey<std::vector<RoomInfo>>(true,
                                                    [this] { return supervisor_->rooms().list(); });
}

Expected<> RoomService::act(const std::string& name, RoomAction action) {
  const Instant expires = steady_now() + Supervisor::patience;
  Expected<> done = supervisor_->ask<void>(
      [this, name, expires, action](const auto& answer) mutable {
        SupervisedRoom* const room = supervisor_->rooms().find(name);
        if (room == nullptr) return answer(no_such_room());
        room->act(std::move(action), expires, answer);
      },
      time_to_answer);
  if (done || done.error().code != ErrorCode::not_found || !supervisor_->is_in_fleet()) return done;
  return supervisor_->ask<void>(
      [this, name, action = std::move(action)](const auto& answer) mutable {
        supervisor_->fleet().act(name, std::move(action), answer);
      },
      time_to_forward);
}

Expected<> RoomService::change_room(const std::string& name, RoomAction action) {
  if (auto changed = act(name, std::move(action)); !changed) return changed;
  // The change has been made whatever the disk does, so a slow or failing one is no error.
  const auto stored = std::make_shared<std::promise<void>>();
  const std::future<void> done = stored->get_future();
  journal_->when_stored([stored](const Expected<>& /*outcome*/) { stored->set_value(); });
  done.wait_for(max_storing_time);
  return {};
}

Expected<> RoomService::send_command(const std::string& room, Buffer command) {
  return act(room, room_action::Command{std::move(command)});
}

Expected<> RoomService::send_message(const std::string& room, Buffer message,
                                     std::vector<PlayerId> to) {
  message::Mail mail{0, std::move(to), std::move(message)};
  if (auto fits = check_mail(mail); !fits) return fits;
  return act(room, room_action::Send{std::move(mail.to), std::move(mail.payload)});
}

Expected<> RoomService::kick(const std::string& room, PlayerId player) {
  return change_room(room, room_action::Kick{player});
}

Expected<> RoomService::close_room(const std::string& room) {
  return change_room(room, room_action::Stop{});
}

void RoomService::move_room(const std::string& room, const std::string& to, const Moved& done) {
  std::optional<Address> server;
  if (!to.empty()) {
    const Expected<Address> parsed = parse_address(to, "\"to\"");
    if (!parsed) return done(parsed.error());
    server = *parsed;
  }
  const Expected<> begun = supervisor_->ask<void>(
      [this, room, server, done](const auto& answer) {
        answer({});
        const SupervisedRoom* const own = supervisor_->rooms().find(room);
        if (!supervisor_->is_in_fleet())
          return done(own != nullptr ? is_in_no_fleet() : no_such_room());
        if (own != nullptr && !own->has_live_match())
          return done(Error{ErrorCode::refused, "the room has no match under way"});
        supervisor_->fleet().move(room, server, done);
      },
      no_end_of_grace);
  if (!begun) done(begun.error());
}

Expected<std::vector<ServerInfo>> RoomService::servers() const {
  if (!supervisor_->is_in_fleet()) return is_in_no_fleet();
  return supervisor_->ask<std::vector<ServerInfo>>([this](const auto& answer) {
    const Registry& registry = supervisor_->fleet().registry();
    if (registry.is_down()) return answer(store_is_down());
    std::vector<ServerInfo> servers{describe(registry.own_listing())};
    for (const auto& [id, peer] : registry.peers()) servers.push_back(describe(peer));
    std::ranges::sort(servers.begin() + 1, servers.end(), {}, &ServerInfo::addresses);
    answer(std::move(servers));
  });
}

}  // namespace backstep
