#include "bench/programs/busy_server.hpp"

#include <map>
#include <thread>

#include "bench/table.hpp"

namespace backstep::bench {
namespace {

using namespace std::chrono_literals;

constexpr Duration warm_up = 8s;

bool is_healthy(const Json& room) { return room.get<std::string>().starts_with("healthy"); }

}  // namespace

BusyServer::BusyServer(const Words& flags, std::size_t rooms)
    : ServerProgram(flags), flags_(flags), room_count_(rooms) {
  const std::size_t players = 8 * rooms;
  Words command{testing::built_program("backstep"),
                "bot",
                "--game=synthetic",
                "--json",
                "--server=" + address(),
                "--count=" + std::to_string(players),
                "--room=healthy",
                "--rooms=" + std::to_string(rooms),
                "--link"};
  command.insert(command.end(), rooms, "typical");
  command.emplace_back("rtt=0");
  bots_.emplace(std::move(command));
  std::this_thread::sleep_for(warm_up);
  if (metric("connections") != double(players)) fail("Not all of the bots have joined.");
}

std::vector<ServerProgram*> BusyServer::servers() {
  std::vector<ServerProgram*> all{this};
  for (ServerProgram& peer : peers_) all.push_back(&peer);
  return all;
}

std::vector<Json> BusyServer::all_lines_of(const std::string& event) {
  std::vector<Json> lines;
  for (const ServerProgram* const server : servers())
    std::ranges::move(server->lines_of(event), std::back_inserter(lines));
  return lines;
}

double BusyServer::seconds_per_player_tick(Duration length) {
  const double inputs = metric("inputs_total");
  const double processor = processor_seconds();
  std::this_thread::sleep_for(length);
  const double taken = processor_seconds() - processor;
  return taken / (metric("inputs_total") - inputs);
}

std::vector<Json> BusyServer::finish() {
  for (ServerProgram* const server : servers()) {
    if (server->process().wait({})) continue;
    for (const Json& room : server->rooms()) {
      if (is_healthy(room.at("name")))
        server->http().send("DELETE", "/rooms/" + room.at("name").get<std::string>());
    }
  }
  if (bots_->wait() != 0) fail(bots_->errors());

  std::map<std::string, std::string> hashes_by_digest;
  for (const Json& ended : all_lines_of("match_ended")) {
    if (!is_healthy(ended.at("room"))) continue;
    if (ended.at("reason") != "stopped") fail(ended.dump());
    hashes_by_digest[ended.at("digest")] = ended.at("hash");
  }
  if (hashes_by_digest.size() != room_count_) fail("Not every healthy room has had one result.");
  std::vector<Json> rows = parse_each(bots_->lines());
  for (const Json& bot : rows) {
    if (bot.at("hash") != hashes_by_digest[bot.value("digest", "")] || bot.at("desyncs") != 0)
      fail("A bot disagrees with its result: " + bot.dump());
  }
  rows.resize(room_count_);
  return rows;
}

}  // namespace backstep::bench
