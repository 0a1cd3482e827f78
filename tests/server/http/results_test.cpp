// GET /results, and how long results are kept.

#include "tests/server/http/served.hpp"

namespace backstep::testing {
namespace {

namespace fs = std::filesystem;
using Matches = std::vector<std::string>;

class Results : public Served {
 protected:
  /// Returns once the match has its result.
  std::string stop_a_match() {
    std::string match = backend->stop_a_match("room" + std::to_string(++rooms_));
    await("match_ended", rooms_);
    return match;
  }

  /// The matches of the page after `cursor`, which moves on.
  Matches poll() {
    const Json page = backend->page(cursor);
    cursor = page.at("next");
    return matches_in(page.at("results"));
  }

  std::string cursor;

 private:
  std::size_t rooms_ = 0;
};

TEST_F(Results, ACursorPagesThroughEachResultOnceAndSurvivesARestart) {
  serve();
  EXPECT_EQ(poll(), Matches{});
  Matches ended;
  while (ended.size() < 103) ended.push_back(stop_a_match());
  EXPECT_EQ(poll(), Matches(ended.begin(), ended.begin() + 100));

  serve();
  EXPECT_EQ(backend->page(cursor), backend->page(cursor)) << "an answer may be lost on its way";
  EXPECT_EQ(poll(), Matches(ended.begin() + 100, ended.end()));
  EXPECT_EQ(poll(), Matches{});
  const std::string later = stop_a_match();
  EXPECT_EQ(poll(), Matches{later});
}

TEST_F(Results, AMalformedCursorIsRefused) {
  serve();
  poll();
  for (const std::string& bad : Matches{"7", "-", "-7", "f-", "x-1", "f--1", "f-1-1", "f-1%00",
                                        "f-18446744073709551616", cursor + 'x'}) {
    EXPECT_EQ(backend->get("/results?after=" + bad).status, 400) << bad;
  }
}

TEST_F(Results, ACursorOfAnotherDataFolderSkipsNothing) {
  serve();
  stop_a_match();
  poll();
  options.data_dir = folder / "replacement";
  serve();
  const std::string match = stop_a_match();
  EXPECT_EQ(poll(), Matches{match});
}

TEST_F(Results, ARematchHasAResultOfItsOwn) {
  serve();
  const Json room = backend->open_room_for_one("series", true);
  Player& player = join({.token = first_token(room)});
  play(player, 3);
  finish_match(player);
  EXPECT_EQ(poll(), Matches{room.at("match")});

  player.rematch();
  const std::string rematch = await("match_started", 2).at("match");
  until([&] { return player.match_end() == nullptr && player.playing(); });
  finish_match(player);
  EXPECT_NE(room.at("match"), rematch);
  EXPECT_EQ(poll(), Matches{rematch});
}

TEST_F(Results, ADeletedFolderLosesNoLaterResult) {
  serve();
  stop_a_match();
  fs::remove_all(folder / "results");
  const std::string later = stop_a_match();
  EXPECT_TRUE(fs::exists(folder / ("results/" + later + ".json")));
  EXPECT_EQ(backend->get("/readyz").status, 200);
  serve();
  EXPECT_EQ(poll(), Matches{later});
}

TEST_F(Results, OnlyThoseThatAreOldAndThatACursorHasPassedAreDeleted) {
  serve();
  const std::string acknowledged = stop_a_match();
  poll();
  const std::string merely_sent = stop_a_match();
  poll();
  const std::string unseen = stop_a_match();
  await_next_second();

  options.keep_results = std::chrono::hours{1};
  serve();
  EXPECT_EQ(matches_in(backend->results()), (Matches{acknowledged, merely_sent, unseen}));
  options.keep_results = std::chrono::milliseconds{1};
  serve();
  EXPECT_EQ(matches_in(backend->results()), (Matches{merely_sent, unseen}));
  EXPECT_FALSE(fs::exists(folder / ("results/" + acknowledged + ".json")));
}

}  // namespace
}  // namespace backstep::testing
