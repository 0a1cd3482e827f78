// The broken games under `backstep check`, and live: on the real server, with real bots.

#include "tests/tools/check/gallery.hpp"

#include <csignal>
#include <deque>
#include <thread>

#include <gtest/gtest.h>
#include <nlohmann/json.hpp>

#include "base/byte_io.hpp"
#include "base/compression/compression.hpp"
#include "client-sdk/core/connection/destination.hpp"
#include "protocol/messages.hpp"
#include "replay/replay_file.hpp"
#include "sim/game/loaded_game.hpp"
#include "sim/match/timeline.hpp"
#include "tools/harness/process.hpp"
#include "transport/handshake/dialer.hpp"
#include "transport/udp/socket.hpp"

namespace backstep::testing {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;
using Json = nlohmann::json;
using Words = std::vector<std::string>;

/// Where a fault must first show: on the tick on which a seat joins, and in one field alone.
struct Blame {
  std::uint8_t seat;
  const char* field;
};

struct Exhibit {
  const char* name;
  const char* found_by;
  Blame checked;
  std::optional<Blame> live;  ///< Nothing if that depends on what the client happened to predict.
  std::uint64_t ulp = 0;
};

constexpr const char* all = "repeat,cold_cache,rollback,fresh_instance";
constexpr const char* all_and_more = "repeat,cold_cache,rollback,fresh_instance,fresh_process";
constexpr const char* fresh = "fresh_instance,fresh_process";

// A static is still as it should be on the first tick of a new process, so it shows later live.
const Exhibit exhibits[] = {
    {"static_variable", all, {0, "units[0].id"}, {{1, "units[1].id"}}},
    {"rand", all, {0, "units[0].x"}, {{1, "units[1].x"}}},
    {"wall_clock", all_and_more, {0, "elapsed_ns"}, {{0, "elapsed_ns"}}},
    {"address_order", all_and_more, {0, "ships[0].id"}, {{0, "ships[0].id"}}},
    {"stale_cache",
     "cold_cache,rollback,fresh_instance,fresh_process",
     {1, "units[1].x"},
     {{1, "units[1].x"}}},
    {"cache_of_predictions", "rollback", {1, "units[1].x"}, {}},
    {"forgotten_member", fresh, {1, "ships[1].x"}, {{1, "ships[1].x"}}, 3},
    {"undescribed", fresh, {1, "bytes[12]"}, {{1, "bytes[12]"}}},
    {"in_globals", fresh, {1, "ships[1].x"}, {{1, "ships[1].x"}}, 3},
    {"global_cache", "fresh_process", {1, "units[1].x"}, {{1, "units[1].x"}}},
};

void PrintTo(const Exhibit& exhibit, std::ostream* out) {  // NOLINT(readability-identifier-naming)
  *out << exhibit.name;
}

std::vector<Exhibit> live_exhibits() {
  std::vector<Exhibit> live;
  std::ranges::copy_if(exhibits, std::back_inserter(live), [](auto& e) { return bool(e.live); });
  return live;
}

void expect_field(const Json& field, const Blame& blame, std::uint64_t ulp) {
  EXPECT_EQ(field.at("path"), blame.field);
  if (ulp == 0) return;
  EXPECT_EQ(field.at("distance"), ulp);
  EXPECT_EQ(field.at("unit"), "ulp");
}

/// Runs the programs with one exhibit as their game.
class Gallery : public ::testing::Test {
 protected:
  struct Printed {
    std::optional<int> exit_code;
    std::vector<Json> lines;
  };

  Process& launch(const std::string& program, Words words) {
    words.insert(words.begin(), built_program(program));
    words.insert(words.end(), {"--game", built_module("gallery")});
    return processes.emplace_back(std::move(words), Words{"EXHIBIT=" + exhibit});
  }

  static Printed finish(Process& process) {
    Printed printed{process.wait()};
    for (const std::string& line : process.lines()) printed.lines.push_back(Json::parse(line));
    return printed;
  }

  Printed check(const std::string& trace, Words flags = {"--ticks", "100"}) {
    flags.insert(flags.begin(), {"check", "--json", "--trace", folder / trace});
    return finish(launch("backstep", flags));
  }

  Printed diff(const std::string& a, const std::string& b) {
    Process process({built_program("backstep"), "diff", "--json", folder / a, folder / b});
    return finish(process);
  }

  std::int64_t join_tick(const std::string& trace, std::uint8_t seat) {
    ReplayFile file = *ReplayFile::open(folder / trace);
    Timeline timeline(*gallery::find(exhibit));
    while (!timeline.inputs().occupied(Seat{seat}) && timeline.tick() < file.last_tick()) {
      EXPECT_TRUE(timeline.open(file.read_tick(timeline.tick() + 1)->record));
    }
    return timeline.tick().number;
  }

  void serve(const std::string& log_format = "json") {
    server = &launch("backstep-server", {"--listen", "127.0.0.1:0", "--data-dir", folder / "a/data",
                                         "--log-format", log_format, "--drain-time", "0"});
    const std::string line = server->await_line("listening").value();
    address = line.substr(line.find("127.0.0.1:"));
    address.erase(address.find_first_of("\" "));
  }

  Process& play(Words flags = {}) {
    flags.insert(flags.begin(), {"bot", "--server", address, "--json"});
    return launch("backstep", flags);
  }

  Json logged(const std::string& event, std::size_t count = 1) {
    return Json::parse(server->await_line(R"("event":")" + event + '"', count).value());
  }

  void stop() {
    server->signal(SIGINT);
    EXPECT_EQ(server->wait(), 0) << server->errors();
  }

  ScratchFolder folder;
  std::string exhibit = "sound";
  std::deque<Process> processes;
  Process* server = nullptr;
  std::string address;
};

class Checked : public Gallery, public ::testing::WithParamInterface<Exhibit> {};
class Live : public Checked {};

TEST_P(Checked, IsBlamedByTickFieldAndExperiment) {
  exhibit = GetParam().name;
  const Printed printed = check("trace");
  EXPECT_EQ(printed.exit_code, 1);
  ASSERT_EQ(printed.lines.size(), 2U);
  EXPECT_EQ(printed.lines[0].at("tick"), join_tick("trace", GetParam().checked.seat));
  EXPECT_EQ(printed.lines[0].at("found_by"), GetParam().found_by);
  expect_field(printed.lines[1], GetParam().checked, GetParam().ulp);
}

TEST_P(Live, IsBlamedByTickAndFieldInTheLogAndTheReport) {
  exhibit = GetParam().name;
  const Blame blame = *GetParam().live;
  serve();
  if (blame.seat == 1) {
    play();
    logged("player_joined");
    // By then the server no longer hands out the snapshot of tick 0, so the second joins late.
    ASSERT_EQ(play({"--spectate", "--ticks", "80"}).wait(), 0);
  }
  play();
  const Json desync = logged("desync");
  EXPECT_EQ(desync.at("tick"), logged("player_joined", blame.seat + 1U).at("tick"));
  ASSERT_EQ(desync.at("fields").size(), 1U);
  expect_field(desync.at("fields")[0], blame, GetParam().ulp);

  Process offline({built_program("backstep"), "diff", "--json", desync.at("report")});
  const Printed report = finish(offline);
  EXPECT_EQ(report.lines.at(0).at("tick"), desync.at("tick"));
  EXPECT_EQ(report.lines.at(1), desync.at("fields")[0]);
}

INSTANTIATE_TEST_SUITE_P(Gallery, Checked, ::testing::ValuesIn(exhibits));
INSTANTIATE_TEST_SUITE_P(Gallery, Live, ::testing::ValuesIn(live_exhibits()));

TEST_F(Gallery, ASoundGamePassesAndACacheOutsideTheStatePassesWithinOneProcess) {
  const Printed sound = check("trace");
  EXPECT_EQ(sound.exit_code, 0);
  EXPECT_EQ(sound.lines.at(0).at("deterministic"), true);
  EXPECT_EQ(sound.lines.at(0).at("ticks"), 100);
  exhibit = "global_cache";
  EXPECT_EQ(check("trace", {"--ticks", "100", "--in-process"}).exit_code, 0);
}

TEST_F(Gallery, ACrashInAFreshProcessIsAFindingWithItsTick) {
  exhibit = "global_handle";
  const Printed printed = check("trace");
  EXPECT_EQ(printed.exit_code, 1);
  EXPECT_EQ(printed.lines.at(0).at("tick"), join_tick("trace", 1));
  EXPECT_EQ(printed.lines.at(0).at("failure"), "the process died of signal 6");
}

TEST_F(Gallery, DiffTellsTracesThatAgreeFromOtherStatesInputsAndGames) {
  check("a", {"--ticks", "20"});
  check("b", {"--replay", folder / "a"});
  const Printed same = diff("a", "b");
  EXPECT_EQ(same.exit_code, 0);
  EXPECT_EQ(same.lines.at(0).at("through_tick"), 20);
  check("b", {"--ticks", "20", "--seed", "2"});
  EXPECT_EQ(diff("a", "b").lines.at(0).at("finding"), "inputs_differ");

  exhibit = "wall_clock";
  check("b", {"--ticks", "20"});
  check("c", {"--replay", folder / "b"});
  const Printed different = diff("b", "c");
  EXPECT_EQ(different.exit_code, 1);
  EXPECT_EQ(different.lines.at(0).at("tick"), 1);
  EXPECT_EQ(different.lines.at(1).at("path"), "elapsed_ns");
  for (const char* other : {"b", "absent"}) {
    const Printed refused = diff("a", other);
    EXPECT_EQ(refused.exit_code, 1);
    EXPECT_TRUE(refused.lines.empty());
  }
}

TEST_F(Gallery, AClientThatDivergesOnEveryTickCostsAFewLinesAndOneReport) {
  exhibit = "wall_clock";
  serve();
  Process& bot = play({"--ticks", "1000000"});
  logged("desync_repeated", 2);
  bot.signal(SIGKILL);
  stop();
  EXPECT_EQ(server->lines(R"("event":"desync")").size(), 1U);
  EXPECT_LE(server->lines("desync").size(), 8U);
  EXPECT_EQ(std::distance(fs::directory_iterator(folder / "a/data/desyncs"), {}), 1);
}

/// A player who reports a desync that never was, and uploads whatever it likes as its state.
class Liar {
 public:
  Liar(const std::string& address, const ClientOptions& options, const GameIdentity& game,
       Buffer upload)
      : upload_(std::move(upload)), hello_{.game = game} {
    const Destination to = *make_destination(options, {*Address::parse(address)}, entropy_);
    dialer_.emplace(to.token, to.servers.front(), entropy_, std::chrono::steady_clock::now());
  }

  void update() {
    const Instant now = std::chrono::steady_clock::now();
    while (const std::optional<Datagram> datagram = socket_.receive()) {
      if (connection_) {
        connection_->receive(datagram->address, datagram->bytes, now);
      } else {
        connection_ = dialer_->receive(datagram->address, datagram->bytes, now);
        if (connection_) connection_->send(Lane::control, encode(hello_));
      }
    }
    if (!connection_) return dialer_->flush(now, socket_);
    while (const std::optional<Buffer> bytes = connection_->next_message()) {
      answer(decode_message(*bytes).value());
    }
    connection_->flush(now, socket_);
  }

 private:
  void answer(const Message& message) {
    const auto* const request = std::get_if<message::StateRequest>(&message);
    if (const auto* const welcome = std::get_if<message::Welcome>(&message)) {
      connection_->send(Lane::control, encode(message::Ready{welcome->generation}));
    } else if (request != nullptr && request->tick) {
      connection_->send(Lane::bulk, encode(message::StateUpload{upload_}));
    } else if (request != nullptr || std::holds_alternative<message::Schedule>(message)) {
      // The server wants no state until it has sealed that tick.
      connection_->send(Lane::control, encode(message::DesyncReport{Tick{1}, {1}, true, 0}));
    }
  }

  Buffer upload_;
  message::Hello hello_;
  Entropy& entropy_ = system_entropy();
  Socket socket_ = *Socket::open(*Address::parse("127.0.0.1:0"));
  std::optional<Dialer> dialer_;
  std::optional<Connection> connection_;
};

class FalseReports : public Gallery, public ::testing::WithParamInterface<const char*> {};

TEST_P(FalseReports, CrashNothingForgeNoLineAndWriteOnlyInTheDataFolder) {
  const std::string forgery = "/../../x\"}\n{\"event\":\"forged\"}\r\nforged\x1b[2J";
  GameIdentity game = (*LoadedGame::open(*gallery::find(exhibit)))->identity();
  game.build = forgery + std::string("\0\xff%n", 4);
  const std::pair<Buffer, const char*> uploads[] = {
      {compress(bytes_of(forgery)), "fields_differ"},
      {compress(Buffer(BACKSTEP_MAX_STATE_SIZE, '\n')), "fields_differ"},
      {compress(Buffer(BACKSTEP_MAX_STATE_SIZE + 1)), "bad_client_state"},
      {Buffer(forgery.begin(), forgery.end()), "bad_client_state"},
      {{}, "no_client_state"}};
  serve(GetParam());
  std::deque<Liar> liars;
  for (const auto& [upload, finding] : uploads) {
    const ClientOptions options{.room = forgery + std::to_string(liars.size())};
    liars.emplace_back(address, options, game, upload);
  }
  const auto deadline = std::chrono::steady_clock::now() + patience;
  while (server->lines("client_build").size() < liars.size()) {
    ASSERT_LT(std::chrono::steady_clock::now(), deadline) << server->output();
    for (Liar& liar : liars) liar.update();
    std::this_thread::sleep_for(2ms);
  }
  EXPECT_EQ(play({"--ticks", "10"}).wait(), 0);
  stop();

  for (const auto& [upload, finding] : uploads) EXPECT_FALSE(server->lines(finding).empty());
  const std::string first_line = server->lines().at(0);
  for (const std::string& line : server->lines()) {
    EXPECT_TRUE(std::ranges::all_of(line, [](char c) { return c >= ' ' && c <= '~'; })) << line;
    EXPECT_LT(line.size(), 4096U);
    EXPECT_EQ(line.substr(0, 2), first_line.substr(0, 2)) << line;
    if (line.starts_with('{')) {
      EXPECT_NE(Json::parse(line).at("event"), "forged");
    }
  }
  std::size_t reports = 0;
  for (const fs::path& file : fs::recursive_directory_iterator(folder.path())) {
    const bool is_the_module =
        file.string().starts_with(folder / "a/data/builds/game/") && file.filename() == "game.so";
    if (fs::is_directory(file) || is_the_module) continue;
    EXPECT_EQ(file.parent_path().parent_path(), folder / "a/data");
    if (file.extension() != ".desync") continue;
    ++reports;
    Process printed({built_program("backstep"), "diff", file});
    EXPECT_EQ(printed.wait(), 0) << printed.errors();
    EXPECT_EQ(printed.output().find_first_of("\r\x1b"), std::string::npos);
  }
  EXPECT_EQ(reports, liars.size());
}

INSTANTIATE_TEST_SUITE_P(Gallery, FalseReports, ::testing::Values("json", "text"));

}  // namespace
}  // namespace backstep::testing
