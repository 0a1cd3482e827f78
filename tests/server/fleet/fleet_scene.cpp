#include "tests/server/fleet/fleet_scene.hpp"

namespace backstep::testing {
namespace {

HostConfig with_a_game(HostConfig config) {
  if (!config.game) config.game = probe_game();
  return config;
}

}  // namespace

FleetScene::FleetScene(HostConfig config, std::uint64_t seed)
    : Scene(config, seed), world{*this, with_a_game(std::move(config))}, entropy_(~seed) {
  kill_server();
  for (std::uint8_t i = 0; i < 3; ++i)
    servers.emplace_back(world, Address::v4({203, 0, 113, i}, 7777),
                         entropy_.draw<std::uint64_t>());
  run_for(2 * lease_time);
}

std::optional<FleetScene::Opening> FleetScene::open(std::size_t server, const std::string& name,
                                                    MatchPlan plan) {
  SimulatedServer& host = servers[server];
  const RoomId id = plan.room_id = draw_room_id(entropy_);
  if (!host.is_awake() || !host.host().open_room(name, std::move(plan), now())) return std::nullopt;
  const auto room = [&] { return host.is_running() ? host.host().rooms().peek(id) : nullptr; };
  run_until([&] { return room() == nullptr || room()->match() != nullptr; }, 30s);
  if (room() == nullptr || room()->match() == nullptr) return std::nullopt;
  return Opening{{.room = name, .room_id = id}, room()->match()->setup().id, server};
}

SimulatedClient& FleetScene::join(const Opening& opening, PlayerId player, const Impairment& link,
                                  bool lists_others) {
  Grant grant{.player = player, .ticket = opening.ticket, .expires = INT64_MAX};
  for (std::size_t i = 0; i < (lists_others ? servers.size() : 1); ++i)
    grant.servers.push_back(servers[(opening.server + i) % servers.size()].address());
  return add(link, {.options = {.token = *mint_token(grant, development_key, entropy_),
                                .play = {.reconnect_timeout = 1h}},
                    .follows_token = true});
}

SimulatedServer* FleetScene::server_of(const Opening& opening) {
  for (SimulatedServer& server : servers) {
    const Room* const room =
        server.is_awake() ? server.host().rooms().peek(opening.ticket.room_id) : nullptr;
    if (room != nullptr && has_live_match(room->phase())) return &server;
  }
  return nullptr;
}

Room* FleetScene::room_of(const Opening& opening) {
  SimulatedServer* const server = server_of(opening);
  return server != nullptr ? server->host().rooms().find(opening.ticket.room_id) : nullptr;
}

Expected<Address> FleetScene::move(const Opening& opening, std::optional<Address> to) {
  const auto moved = std::make_shared<std::optional<Expected<Address>>>();
  server_of(opening)->fleet().move(opening.ticket.room, to,
                                   [moved](const Expected<Address>& outcome) { *moved = outcome; });
  run_until([&] { return moved->has_value(); }, Departures::longest_move);
  return moved->value();
}

}  // namespace backstep::testing
