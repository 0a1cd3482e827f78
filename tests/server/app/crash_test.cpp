// A match whose id the backend has been given gets one true result, whatever befalls the process.

#include "tests/server/app/program.hpp"

namespace backstep::testing {
namespace {

class Crash : public Program {
 protected:
  void expect_only_result(const std::string& match, const Player& player) {
    until([&] { return !backend->results().empty(); });
    const Json results = backend->results();
    ASSERT_EQ(matches_in(results), Words{match});
    EXPECT_EQ(results[0].at("reason"), "finished");
    EXPECT_EQ(results[0].at("tick"), player.match_end()->tick.number);
    EXPECT_EQ(results[0].at("hash"), hash_text(player.confirmed_hash()));
  }
};

TEST_F(Crash, ARoomSurvivesAKillAsSoonAsItsOpeningIsAnswered) {
  serve(trial);
  const Json room = backend->open_room(Json::parse(
      R"({"name":"final","options":"map=2","roster":[{"player":7,"trusted":"CQ=="}]})"));
  kill_server();

  serve(trial);
  until([&] { return matches_in(backend->rooms()) == Words{room.at("match")}; });
  Player& player = join({.token = first_token(room)});
  play(player, 3);
  finish_match(player);
  EXPECT_EQ(logged("match_started").at("options"), "map=2");
  EXPECT_EQ(player.match_end()->result, serialize(Trial::Result{.rank = 9}));
  kill_server();

  serve(trial);
  expect_only_result(room.at("match"), player);
  EXPECT_TRUE(backend->rooms().empty());
}

TEST_F(Crash, AFinishedRoomsTokenNeitherReopensItsNameNorEntersItsSuccessor) {
  serve(trial);
  const Json room = backend->open_room_for_one("final");
  Player& player = join({.token = first_token(room)});
  play(player, 3);
  finish_match(player);
  player.leave();
  until([&] { return backend->rooms().empty(); });
  const auto come_back = [&] {
    const Player& late = join({.token = first_token(room)});
    until([&] { return late.match_end() != nullptr || late.error() != nullptr; });
    ASSERT_NE(late.match_end(), nullptr) << late.error()->message;
    EXPECT_EQ(late.match_end()->digest, player.match_end()->digest);
  };
  come_back();
  EXPECT_TRUE(backend->rooms().empty());

  kill_server();
  serve(trial);
  come_back();
  EXPECT_TRUE(backend->rooms().empty());

  EXPECT_NE(backend->open_room_for_one("final").at("match"), room.at("match"));
  come_back();
  EXPECT_EQ(backend->rooms().at(0).at("phase"), "waiting");
  expect_only_result(room.at("match"), player);
}

TEST_F(Crash, ARestartWithMoreThreadsAndTheSameLimitKeepsEveryMatch) {
  const Words flags =
      trial + Words{"--max-rooms", "8", "--seat-grace", "600", "--start-timeout", "600"};
  serve(flags);
  // Among eight workers with a share of one room each, some of these names fall to the same one.
  const Words names{"ant", "bee", "cat", "dog", "eel", "fox", "gnu", "hen"};
  Words matches;
  for (const std::string& name : names) matches.push_back(begin_match(name).first);
  kill_server();

  serve(flags + Words{"--threads", "8"});
  until([&] { return matches_in(backend->rooms()) == matches; });
  for (Player& player : players) {
    play(player, 10);
    finish_match(player);
  }
  const Json results = backend->results();
  EXPECT_EQ(matches_in(results), matches);
  for (const Json& result : results) EXPECT_EQ(result.at("reason"), "finished");
}

// ThreadSanitizer takes the handler's mmap() for a write that races with the ring's other users.
#ifndef __SANITIZE_THREAD__
TEST_F(Crash, ABusErrorInTheRingCostsNeitherTheServerNorTheResult) {
  serve(trial);
  const auto [match, player] = begin_match("final");
  const std::string ring = folder / "data/journal/ring";
  constexpr std::size_t header_size = 64 << 10;
  std::filesystem::resize_file(ring, header_size);  // The next tick is written past its end.
  until([&] { return !std::filesystem::exists(ring); });
  play(player, 70);  // Through two flushes.
  finish_match(player);
  expect_only_result(match, player);

  player.leave();
  process->signal(SIGTERM);
  EXPECT_EQ(process->wait(), 0) << process->errors();
  serve(trial);
  expect_only_result(match, player);
}
#endif

}  // namespace
}  // namespace backstep::testing
