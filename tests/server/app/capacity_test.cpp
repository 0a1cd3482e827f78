// Large states, against the server's memory and its journal.

#include "tests/server/app/program.hpp"

namespace backstep::testing {
namespace {

class Capacity : public Program {
 protected:
  /// Opens rooms "0", "1" and so on until one is refused for want of memory. Returns how many.
  std::size_t fill_memory(std::size_t most) {
    for (std::size_t count = 0; count < most; ++count) {
      const Backend::Response response =
          backend->post("/rooms", Json{{"name", std::to_string(count)}}.dump());
      if (response.status == 200) continue;
      EXPECT_EQ(response.status, 503);
      EXPECT_NE(response.body.find("--memory-limit"), std::string::npos) << response.body;
      return count;
    }
    throw std::runtime_error("no room was refused");
  }

  static Words synthetic(std::size_t state_size) {
    return {"--game",          "synthetic",
            "--options",       "random=100,state=" + std::to_string(state_size),
            "--start-timeout", "600"};
  }
};

TEST_F(Capacity, PastTheMemoryLimitNoRoomOpensUntilOthersClose) {
  serve(synthetic(256 << 10) + Words{"--memory-limit", "16MiB", "--history-bytes", "2MiB"});
  const std::size_t count = fill_memory(64);
  ASSERT_GT(count, 1);
  EXPECT_EQ(backend->rooms().size(), count);
  EXPECT_LE(backend->metric("room_memory_bytes"), 16 << 20);

  for (std::size_t room = 0; room < count; ++room) backend->close_room(std::to_string(room));
  until([&] { return backend->metric("room_memory_bytes") == 0; });
  until([&] { return backend->results().size() >= count; });
  EXPECT_EQ(fill_memory(64), count);
  EXPECT_EQ(backend->results().size(), count) << "a refused room has no match";
}

// A sanitizer reserves terabytes of address space, so it cannot start under a cap.
#if !defined(__SANITIZE_ADDRESS__) && !defined(__SANITIZE_THREAD__)
TEST_F(Capacity, UnderAnAddressSpaceCapLargeRoomsAreRefusedWithoutAnyFlag) {
  wrapper = {"sh", "-c", R"(ulimit -v 1048576 && exec "$@")", "sh"};
  serve(synthetic(16 << 20));
  const std::size_t count = fill_memory(64);
  EXPECT_GT(count, 0);
  EXPECT_EQ(backend->rooms().size(), count);
  process->signal(SIGTERM);
  EXPECT_EQ(process->wait(), 0) << process->errors();
}
#endif

TEST_F(Capacity, TwelveLargeMatchesThatStartTogetherAreRecordedWholeAndSurviveAKill) {
  constexpr std::size_t count = 12;
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
  // Two cores cannot play the real size there. The states still add up to one and a half rings.
  const Words size = synthetic(512 << 10) + Words{"--journal-bytes", "4MiB"};
#else
  const Words size = synthetic(4 << 20);
#endif
  const Words flags = size + Words{"--history-bytes", "0", "--memory-limit", "4GiB"};
  launch(flags);
  std::deque<Process> bots;
  while (bots.size() < count) {
    bots.emplace_back(tool({"bot", "--game", "synthetic", "--server", options.listen, "--room",
                            std::to_string(bots.size())}));
  }
  until([&] { return process->lines("player_joined").size() >= count; });
  kill_server();
  bots.clear();
  // On a busy machine one may be found slow, and start again in a worker of its own.
  const Words started = process->lines(R"("resumed":false)");
  ASSERT_EQ(started.size(), count);
  EXPECT_EQ(process->lines("journal_full"), Words{});

  launch(flags);
  until([&] { return process->lines("match_recovered").size() == count; });
  kill_server();
  for (const std::string& line : process->lines("match_recovered")) {
    EXPECT_EQ(Json::parse(line).at("epoch"), 0) << "it lost ticks: " << line;
  }
  for (const std::string& line : started) {
    const std::string path = Json::parse(line).at("replay");
    const Expected<ReplayFile> replay = ReplayFile::open(path);
    ASSERT_TRUE(replay) << replay.error().message;
    EXPECT_EQ(replay->first_tick(), Tick{0});
    Process verify(tool({"replay", "verify", path, "--game", "synthetic", "--tick",
                         std::to_string(replay->last_tick().number)}));
    EXPECT_EQ(verify.wait(), 0) << verify.errors();
  }
}

}  // namespace
}  // namespace backstep::testing
