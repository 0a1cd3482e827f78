// The C interface, its shared library, and its examples.

#include <cmath>
#include <csignal>
#include <set>
#include <sstream>
#include <thread>

#include <gtest/gtest.h>

#include <backstep/client.h>

#include "tests/support/folder_of_files.hpp"
#include "tests/support/scene/probe.hpp"
#include "tests/support/tuned.hpp"
#include "tools/harness/process.hpp"

namespace backstep::testing {
namespace {

using namespace std::chrono_literals;

bool contains(const std::string& text, const std::string& part) {
  return text.find(part) != std::string::npos;
}

/// The value of a string member in a line of JSON.
std::string member(const std::string& line, const std::string& name) {
  const std::size_t begin = line.find('"', line.find('"' + name + "\":") + name.size() + 3) + 1;
  return line.substr(begin, line.find('"', begin) - begin);
}

::testing::AssertionResult fails(BackstepResult result, int code, const std::string& cause) {
  if (result == code && contains(backstep_client_message(), cause)) {
    return ::testing::AssertionSuccess();
  }
  return ::testing::AssertionFailure() << result << ": " << backstep_client_message();
}

struct CInterface : ::testing::Test {
  ~CInterface() override { backstep_client_destroy(client); }

  BackstepResult create() {
    backstep_client_destroy(client);
    return backstep_client_create(&game_table<Probe>(), &options, &client);
  }

  template <class Done>
  bool until(Done done, BackstepReadInput read = nullptr) {
    const auto end = std::chrono::steady_clock::now() + patience;
    for (; std::chrono::steady_clock::now() < end; std::this_thread::sleep_for(2ms)) {
      result = backstep_client_update(client, read, client);
      if (result != BACKSTEP_OK || backstep_client_view(client, &view) != BACKSTEP_OK) break;
      if (done()) return true;
    }
    return false;
  }

  std::uint64_t order(const Probe::Command& command) const {
    const detail::Packed packed(command);
    std::uint64_t id = UINT64_MAX;
    EXPECT_EQ(backstep_client_send(client, 0, packed.bytes().data(), packed.bytes().size(), &id),
              0);
    return id;
  }

  const ScratchFolder folder;
  BackstepClientOptions options{.size = sizeof options, .offline = true};
  BackstepClientView view{.size = sizeof view};
  BackstepClient* client = nullptr;
  BackstepResult result = BACKSTEP_OK;
};

TEST_F(CInterface, ListsMembersPassesMessagesAndReadsTheHistory) {
  const std::array<std::uint8_t, 2> text{'g', 'g'};
  options = {.size = sizeof options,
             .profile = {text.data(), 1},
             .player = 7,
             .offline = true,
             .bots = 1,
             .history_ms = 60'000};
  ASSERT_EQ(create(), BACKSTEP_OK);
  ASSERT_EQ(backstep_client_send_message(client, text.data(), 2, &options.player, 1), 0);
  EXPECT_TRUE(fails(backstep_client_send_message(client, text.data(), 2, nullptr, 1),
                    BACKSTEP_ERROR_INVALID_ARGUMENT, "null"));
  ASSERT_TRUE(until([&] { return view.message_count == 1; }));
  BackstepMessage message{.size = sizeof message};
  ASSERT_EQ(backstep_client_received_message(client, 0, &message), 0);
  EXPECT_TRUE(message.sender == 7 && message.is_private && message.payload.size == 2);

  BackstepMember first{.size = sizeof first};
  ASSERT_TRUE(until([&] {
    return view.confirmed_tick > 0 && backstep_client_member(client, 0, &first) == 0 &&
           first.loaded;
  }));
  EXPECT_TRUE(first.player == 7 && first.connected && first.seat_count == 1 &&
              first.profile.size == 1);
  EXPECT_TRUE(view.member_count == 2 && view.has_match_id && view.player == 7);

  order({.number = 42});
  BackstepReceipt receipt{.size = sizeof receipt};
  ASSERT_TRUE(until([&] { return backstep_client_receipt(client, 0, &receipt) == 0; }));
  EXPECT_TRUE(view.has_history && view.history_last == view.confirmed_tick);
  BackstepPastTick past{.size = sizeof past};
  BackstepEventNews event{.size = sizeof event};
  ASSERT_EQ(backstep_client_past(client, receipt.tick, &past), 0);
  EXPECT_EQ(static_cast<const Probe::State*>(past.flat_state)->seats[0].commands, 1U);
  ASSERT_EQ(backstep_client_past_event(client, receipt.tick, 0, &event), 0);
  EXPECT_EQ(event.key, 42U);

  BackstepClient* replay = nullptr;
  EXPECT_TRUE(fails(backstep_client_instant_replay(client, -9, -1, &replay),
                    BACKSTEP_ERROR_NOT_FOUND, "lacks"));
  ASSERT_EQ(backstep_client_instant_replay(client, 0, receipt.tick, &replay), 0);
  backstep_client_destroy(std::exchange(client, replay));
  ASSERT_TRUE(until([&] { return view.status == BACKSTEP_STATUS_FINISHED; }));
  EXPECT_EQ(view.tick, receipt.tick);
}

TEST_F(CInterface, PlaysAMatchAndThenItsReplay) {
  const std::string file = folder / "match.replay";
  options = {.size = sizeof options,
             .seats = 2,
             .record_to = file.c_str(),
             .offline = true,
             .has_seed = true,
             .bots = 2,
             .seed = 5};
  ASSERT_EQ(create(), BACKSTEP_OK);
  ASSERT_TRUE(until([&] { return view.confirmed_tick > 0; }));
  EXPECT_TRUE(view.playing && view.seat_count == 2 && view.seats[1] == 1);

  const detail::Packed input(Probe::Input{.move = 9});
  ASSERT_EQ(backstep_client_submit(client, 1, input.bytes().data(), input.bytes().size()), 0);
  BackstepBytes state{};
  ASSERT_TRUE(until([&] {
    return backstep_client_saved_state(client, view.confirmed_tick, &state) == 0 &&
           deserialize<Probe::State>({state.data, state.size})->seats[1].move == 9;
  }));
  ASSERT_EQ(backstep_client_flat_state(client, view.tick, &state), 0);
  EXPECT_EQ(reinterpret_cast<const Probe::State*>(state.data)->notes, 5U);
  const void* instance = nullptr;
  EXPECT_EQ(backstep_client_instance(client, &instance), 0);
  EXPECT_EQ(backstep_client_saved_game(client, &state), 0);

  const std::uint64_t id = order({.number = 42});
  BackstepReceipt receipt{.size = sizeof receipt};
  ASSERT_TRUE(until([&] { return backstep_client_receipt(client, 0, &receipt) == 0; }));
  EXPECT_TRUE(receipt.landed && receipt.command == id);
  bool noted = false;
  for (std::uint32_t i = 0; i < view.event_count; ++i) {
    BackstepEventNews event{.size = sizeof event};
    ASSERT_EQ(backstep_client_event(client, i, &event), 0);
    noted |= event.key == 42 && event.tick == receipt.tick && event.stage == BACKSTEP_EVENT_FIRED;
  }
  EXPECT_TRUE(noted);

  const BackstepImpairment slow{.size = sizeof slow, .delay_ms = 30};
  ASSERT_EQ(backstep_client_set_impairment(client, &slow), 0);
  ASSERT_EQ(backstep_client_set_input_delay(client, 0), 0);
  BackstepRevision revision{.size = sizeof revision};
  ASSERT_TRUE(until([&] { return backstep_client_revision(client, &revision) == 0; },
                    [](void* user, uint8_t seat, int64_t tick, uint8_t* bytes, size_t size) {
                      auto* const self = static_cast<BackstepClient*>(user);
                      EXPECT_EQ(backstep_client_play_bot(self, seat, tick, tick, bytes, size), 0);
                      EXPECT_EQ(backstep_client_update(self, nullptr, nullptr), 0);  // Is ignored.
                    }));
  EXPECT_TRUE(view.rollback_depth > 0 && revision.after.size == sizeof(Probe::State));

  ASSERT_EQ(backstep_client_corrupt(client, 0, 1), 0);
  BackstepClientStats stats{.size = sizeof stats};
  ASSERT_TRUE(until([&] {
    return backstep_client_stats(client, &stats) == 0 && stats.repaired_by_rollback == 1;
  }));
  std::int64_t corrupted_at = 0;
  const char* text = "";
  ASSERT_EQ(backstep_client_corruption(client, &corrupted_at, &text), 0);
  EXPECT_TRUE(corrupted_at > receipt.tick && *text != '\0');

  order({.order = Probe::Order::finish, .number = 7});
  BackstepMatchEnd end{.size = sizeof end};
  ASSERT_TRUE(until([&] {
    return backstep_client_match_end(client, &end) == 0 &&
           backstep_client_recording(client, &text) == 0 && text == file;
  }));
  EXPECT_EQ(deserialize<Probe::Result>({end.result.data, end.result.size})->number, 7U);
  const std::uint64_t hash = view.confirmed_hash;

  options = {.size = sizeof options, .replay = file.c_str()};
  ASSERT_EQ(create(), BACKSTEP_OK) << backstep_client_message();
  BackstepPlayback playback{.size = sizeof playback, .paused = true, .speed = 2};
  ASSERT_EQ(backstep_client_set_playback(client, &playback), 0);
  ASSERT_EQ(backstep_client_playback(client, &playback), 0);
  EXPECT_TRUE(playback.paused && playback.speed == 2 && playback.last_tick == end.tick);
  playback = {.size = sizeof playback};
  ASSERT_EQ(backstep_client_set_playback(client, &playback), 0);
  ASSERT_EQ(backstep_client_playback(client, &playback), 0);
  EXPECT_TRUE(!playback.paused && playback.speed == 0);
  ASSERT_EQ(backstep_client_seek(client, end.tick), 0);
  ASSERT_TRUE(until([&] { return view.status == BACKSTEP_STATUS_FINISHED; }));
  EXPECT_EQ(view.confirmed_hash, hash);
}

TEST_F(CInterface, TakesTheStructsOfOlderAndNewerCallers) {
  struct {
    BackstepClientOptions known;
    std::uint64_t future;
  } newer{{.size = sizeof newer, .offline = true}, 1};
  EXPECT_TRUE(fails(backstep_client_create(&game_table<Probe>(), &newer.known, &client),
                    BACKSTEP_ERROR_INCOMPATIBLE, "newer library"));
  newer.future = 0;
  EXPECT_EQ(backstep_client_create(&game_table<Probe>(), &newer.known, &client), BACKSTEP_OK);

  options.bots = 1000;
  EXPECT_TRUE(fails(create(), BACKSTEP_ERROR_LIMIT_EXCEEDED, "room for 16"));
  EXPECT_EQ(client, nullptr);
  options.size = offsetof(BackstepClientOptions, bots);
  ASSERT_EQ(create(), BACKSTEP_OK);

  view = {.size = offsetof(BackstepClientView, tick), .status = -1, .tick = 99};
  ASSERT_EQ(backstep_client_view(client, &view), BACKSTEP_OK);
  EXPECT_TRUE(view.status == BACKSTEP_STATUS_CONNECTING && view.tick == 99);
  struct {
    BackstepClientView known;
    std::uint64_t future;
  } wider{{.size = sizeof wider}, 1};
  ASSERT_EQ(backstep_client_view(client, &wider.known), BACKSTEP_OK);
  EXPECT_EQ(wider.future, 0U);
}

TEST_F(CInterface, NamesEachMistake) {
  constexpr int invalid = BACKSTEP_ERROR_INVALID_ARGUMENT;
  constexpr int missing = BACKSTEP_ERROR_NOT_FOUND;
  EXPECT_TRUE(fails(backstep_client_update(nullptr, nullptr, nullptr), invalid, "null"));
  EXPECT_TRUE(fails(backstep_client_create(nullptr, &options, &client), invalid, "null"));
  ASSERT_EQ(create(), BACKSTEP_OK);
  std::array<std::uint8_t, 4> input{};
  BackstepClientView unsized{};
  BackstepEventNews event{.size = sizeof event};
  const BackstepImpairment absurd{.size = sizeof absurd, .delay_ms = std::nan("")};
  EXPECT_TRUE(fails(backstep_client_view(client, &unsized), invalid, "`size` is 0"));
  EXPECT_TRUE(fails(backstep_client_view(client, nullptr), invalid, "null"));
  EXPECT_TRUE(fails(backstep_client_saved_state(client, 0, nullptr), invalid, "null"));
  EXPECT_TRUE(fails(backstep_client_submit(client, 0, input.data(), 3), invalid, "game's has 4"));
  EXPECT_TRUE(fails(backstep_client_submit(client, 4, input.data(), 4), invalid, "0 to 3"));
  EXPECT_TRUE(fails(backstep_client_send(client, 0, nullptr, 1, nullptr), invalid, "null"));
  EXPECT_TRUE(fails(backstep_client_set_impairment(client, &absurd), invalid, "an hour"));
  EXPECT_TRUE(fails(backstep_client_event(client, 0, &event), missing, "no event"));
  event.size = 0;
  EXPECT_TRUE(fails(backstep_client_event(client, 0, &event), invalid, "`size` is 0"));
  EXPECT_TRUE(fails(backstep_client_seek(client, 0), missing, "`replay`"));
  ASSERT_TRUE(until([&] { return view.has_state; }));
  EXPECT_TRUE(fails(backstep_client_play_bot(client, 200, 0, 0, input.data(), 4), missing, "seat"));
  ASSERT_EQ(backstep_client_leave(client), BACKSTEP_OK);
  EXPECT_TRUE(
      fails(backstep_client_update(client, nullptr, nullptr), BACKSTEP_ERROR_CLOSED, "has left"));
}

TEST_F(CInterface, UsesTheCallersTransportAndLetsNoExceptionOut) {
  std::size_t sent = 0;
  options = {.size = sizeof options, .connect_timeout_ms = 20, .user = &sent};
  options.send = [](void* user, const uint8_t*, size_t size) {
    *static_cast<std::size_t*>(user) += size;
  };
  EXPECT_TRUE(fails(create(), BACKSTEP_ERROR_INVALID_ARGUMENT, "both"));
  options.receive = [](void*, uint8_t*, size_t) -> size_t { return 0; };
  ASSERT_EQ(create(), BACKSTEP_OK);
  EXPECT_FALSE(until([] { return false; }));
  EXPECT_TRUE(fails(result, BACKSTEP_ERROR_UNREACHABLE, "transport"));
  EXPECT_GT(sent, 1000U);

  options.log = [](void*, int32_t, const char* line) { throw std::runtime_error(line); };
  ASSERT_EQ(create(), BACKSTEP_OK);
  EXPECT_TRUE(fails(backstep_client_update(client, nullptr, nullptr), BACKSTEP_ERROR_EXCEPTION,
                    "connecting"));
}

TEST_F(CInterface, CutsALongMessageBetweenCharacters) {
  std::string path;
  while (path.size() < 2000) path += "\xc3\xa9";
  options = {.size = sizeof options, .replay = path.c_str()};
  ASSERT_NE(create(), BACKSTEP_OK);
  EXPECT_EQ(backstep_client_message(), path.substr(0, 1022));
}

TEST_F(CInterface, TellsWhatDiffersFromTheServer) {
  const FolderOfFiles servers(Files{{"rules.txt", "1"}});
  Process server({built_program("backstep-server"), "--game", built_module("tuned"), "--game-data",
                  servers.path(), "--listen", "127.0.0.1:0", "--data-dir", folder.path(),
                  "--log-format", "json"});
  const std::string address = member(server.await_line("\"listening\"").value(), "address");
  const ScratchFolder empty;
  options = {.size = sizeof options,
             .server = address.c_str(),
             .data_folder = empty.path().c_str(),
             .connect_timeout_ms = 60'000};
  BackstepGame game = game_table<Tuned>();
  const auto refusal = [&] {
    backstep_client_destroy(client);
    EXPECT_EQ(backstep_client_create(&game, &options, &client), BACKSTEP_OK);
    BackstepMismatch mismatch{.size = sizeof mismatch};
    EXPECT_EQ(backstep_client_mismatch(client, &mismatch), BACKSTEP_ERROR_NOT_FOUND);
    until([] { return false; });
    EXPECT_EQ(result, BACKSTEP_ERROR_INCOMPATIBLE);
    EXPECT_EQ(backstep_client_mismatch(client, &mismatch), BACKSTEP_OK);
    return mismatch;
  };

  const BackstepMismatch of_data = refusal();
  EXPECT_EQ(of_data.kind, BACKSTEP_MISMATCH_DATA);
  EXPECT_STREQ(of_data.file, "rules.txt");
  EXPECT_EQ(of_data.file_difference, BACKSTEP_FILE_MISSING_ON_CLIENT);

  game.version = 7;
  const BackstepMismatch of_version = refusal();
  EXPECT_EQ(of_version.kind, BACKSTEP_MISMATCH_VERSION);
  EXPECT_EQ(of_version.older, BACKSTEP_SIDE_SERVER);
  EXPECT_EQ(of_version.client_version, 7U);
  EXPECT_EQ(of_version.server_version, Tuned::info.version);
  EXPECT_STREQ(of_version.file, "");
}

TEST(CLibrary, ExportsTheHeadersFunctionsAndNothingElse) {
  std::set<std::string> declared;
  std::istringstream header(read_file(C_HEADER));
  for (std::string word; header >> word;) {
    if (word.starts_with("backstep_client_")) declared.insert(word.substr(0, word.find('(')));
  }
  Process symbols({"nm", "--dynamic", "--defined-only", "--format=just-symbols", C_LIBRARY});
  ASSERT_EQ(symbols.wait(), 0);
  const std::vector<std::string> exported = symbols.lines();
  EXPECT_GT(declared.size(), 20U);
  EXPECT_EQ(std::set(exported.begin(), exported.end()), declared);
}

/// Runs an example against a real server, and holds its hash against the server's replay.
void expect_agreement(std::vector<std::string> command) {
  const ScratchFolder folder;
  Process server({built_program("backstep-server"), "--game", "ported", "--listen", "127.0.0.1:0",
                  "--data-dir", folder.path(), "--log-format", "json"});
  const std::optional<std::string> listening = server.await_line("\"listening\"");
  ASSERT_TRUE(listening) << server.errors();
  command.insert(command.end(), {member(*listening, "address"), "30"});
  const std::filesystem::path libraries = std::filesystem::path(C_LIBRARY).parent_path();
  Process pilot(command, {"LD_LIBRARY_PATH=" + libraries.string()});
  ASSERT_EQ(pilot.wait(), 0) << pilot.errors();
  EXPECT_TRUE(contains(pilot.errors(), "playing at tick")) << pilot.errors();
  EXPECT_EQ(pilot.lines("seat 0 is at ").size(), 1U);
  server.signal(SIGTERM);
  ASSERT_EQ(server.wait(), 0);

  std::string word;
  std::string tick;
  std::string hash;
  std::istringstream(pilot.output()) >> word >> tick >> word >> hash;
  Process verify({built_program("backstep"), "replay", "verify", "--game", "ported", "--json",
                  "--tick", tick, std::filesystem::directory_iterator(folder / "replays")->path()});
  ASSERT_EQ(verify.wait(), 0) << verify.errors();
  EXPECT_EQ(member(verify.output(), "hash"), hash);
}

TEST(CLibrary, TheCExamplePlaysToTheServersHash) { expect_agreement({built_program("pilot")}); }

// Mono cannot load a library that was built for a sanitizer.
#if !defined(__SANITIZE_ADDRESS__) && !defined(__SANITIZE_THREAD__)
TEST(CLibrary, TheCSharpExamplePlaysToTheServersHash) {
  expect_agreement({"mono", built_program("Pilot.exe")});
}

TEST(CLibrary, TheCSharpExampleReadsAMismatch) {
  const ScratchFolder folder;
  Process server({built_program("backstep-server"), "--game", "synthetic", "--listen",
                  "127.0.0.1:0", "--data-dir", folder.path(), "--log-format", "json"});
  const std::string address = member(server.await_line("\"listening\"").value(), "address");
  const std::filesystem::path libraries = std::filesystem::path(C_LIBRARY).parent_path();
  Process pilot({"mono", built_program("Pilot.exe"), address, "30"},
                {"LD_LIBRARY_PATH=" + libraries.string()});
  EXPECT_EQ(pilot.wait(), 1);
  EXPECT_EQ(pilot.output(), "mismatch Game, older side Unknown, file ''\n") << pilot.errors();
}
#endif

}  // namespace
}  // namespace backstep::testing
