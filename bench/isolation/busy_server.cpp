#include "bench/isolation/busy_server.hpp"

#include <map>
#include <thread>

#include "bench/clock.hpp"
#include "bench/cores.hpp"
#include "bench/table.hpp"
#include "tools/harness/metrics_page.hpp"
#include "tools/harness/process_tree.hpp"

namespace backstep::bench {
namespace {

using namespace std::chrono_literals;
using Json = BusyServer::Json;

constexpr std::size_t players = 8 * BusyServer::rooms;
constexpr Duration warm_up = 8s;

std::vector<Json> parse_each(const std::vector<std::string>& lines) {
  std::vector<Json> parsed;
  parsed.reserve(lines.size());
  for (const std::string& line : lines) parsed.push_back(Json::parse(line));
  return parsed;
}

}  // namespace

BusyServer::BusyServer(const std::vector<std::string>& flags) {
  std::vector<std::string> command{testing::built_program("backstep-server"),
                                   "--game=" + testing::built_module("wild"),
                                   "--listen=127.0.0.1:0",
                                   "--http=127.0.0.1:0",
                                   "--data-dir=" + folder_ / "data",
                                   "--log-format=json"};
  command.insert(command.end(), flags.begin(), flags.end());
  run_on(Cores::measured);
  server_.emplace(std::move(command));
  run_on(Cores::loading);
  const std::optional<std::string> listening = server_->await_line(R"("event":"listening")");
  if (!listening) fail(server_->errors());
  address_ = Json::parse(*listening).at("address");
  http_.emplace(Json::parse(*listening).at("http"));

  command = {testing::built_program("backstep"),
             "bot",
             "--game=synthetic",
             "--json",
             "--server=" + address_,
             "--count=" + std::to_string(players),
             "--room=healthy",
             "--rooms=" + std::to_string(rooms),
             "--link"};
  command.insert(command.end(), rooms, "typical");
  command.emplace_back("rtt=0");
  bots_.emplace(std::move(command));
  std::this_thread::sleep_for(warm_up);
  if (metric("connections") != players) fail("Not all of the bots have joined.");
}

std::vector<Json> BusyServer::lines_of(const std::string& event) const {
  return parse_each(server_->lines(R"("event":")" + event + '"'));
}

double BusyServer::metric(const std::string& name) {
  return testing::metric_on(http_->get("/metrics").body, name);
}

double BusyServer::processor_seconds() const {
  std::vector<int> processes = testing::children_of(server_->id());
  processes.push_back(server_->id());
  double total = 0;
  for (const int process : processes) {
    clockid_t clock{};
    if (clock_getcpuclockid(process, &clock) == 0) total += seconds_on(clock);
  }
  return total;
}

double BusyServer::seconds_per_player_tick(Duration length) {
  const double inputs = metric("inputs_total");
  const double processor = processor_seconds();
  std::this_thread::sleep_for(length);
  const double taken = processor_seconds() - processor;
  return taken / (metric("inputs_total") - inputs);
}

std::vector<Json> BusyServer::finish() {
  for (std::size_t i = 0; i < rooms; ++i) {
    const std::string name = "healthy-" + std::to_string(i);
    if (http_->send("DELETE", "/rooms/" + name).status != 200) fail(name + " has been lost.");
  }
  if (bots_->wait() != 0) fail(bots_->errors());

  std::map<std::string, std::string> hashes_by_digest;
  for (const Json& ended : lines_of("match_ended")) {
    if (!ended.at("room").get<std::string>().starts_with("healthy")) continue;
    if (ended.at("reason") != "stopped") fail(ended.dump());
    hashes_by_digest[ended.at("digest")] = ended.at("hash");
  }
  if (hashes_by_digest.size() != rooms) fail("Not every healthy room has had one result.");
  std::vector<Json> rows = parse_each(bots_->lines());
  for (const Json& bot : rows) {
    if (bot.at("hash") != hashes_by_digest[bot.value("digest", "")] || bot.at("desyncs") != 0)
      fail("A bot disagrees with its result: " + bot.dump());
  }
  rows.resize(rooms);
  return rows;
}

}  // namespace backstep::bench
