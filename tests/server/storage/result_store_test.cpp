// The order of results, their cursors, their posts, and deleting them.

#include "tests/server/storage/ranked.hpp"

namespace backstep::testing {
namespace {

struct Results : Ranked {
  std::vector<MatchId> end_matches(int count) {
    std::vector<MatchId> matches;
    for (int i = 0; i < count; ++i) {
      matches.push_back(open().value());
      scene.room().stop(scene.now());
    }
    server.run_for(1s);
    return matches;
  }

  std::size_t prune() { return server.results().prune(1h); }
};

TEST_F(Results, ACursorOutlivesAPowerCutAndAnotherFoldersStartsOver) {
  const std::vector matches = end_matches(130);
  EXPECT_EQ(listed(), matches);
  const ResultStore::Page first = *server.results().fetch_after("");
  EXPECT_EQ(first.results.size(), 100U);
  server.cut_power();
  restart();
  EXPECT_EQ(server.results().fetch_after(first.next)->results.size(), 30U);
  EXPECT_EQ(server.results().fetch_after("0123456789abcdef-100")->results, first.results);
  EXPECT_EQ(server.results().fetch_after("soon").error().code, ErrorCode::invalid_argument);
}

TEST_F(Results, ACursorSkipsNothingInAFolderThatWasRestoredFromABackup) {
  end_matches(1);
  server.stop();
  SimulatedDisk backup = server.disk;
  backup.cut_power();  // Which gives it files of its own.
  restart();
  end_matches(2);
  const std::string cursor = server.results().fetch_after("")->next;
  server.kill();
  server.disk = backup;
  restart();
  end_matches(3);
  EXPECT_EQ(server.results().fetch_after(cursor)->results.size(), 4U);
}

TEST_F(Results, OneWhoseFileIsDamagedIsPassedToNobody) {
  const std::vector matches = end_matches(2);
  ASSERT_TRUE(server.disk.truncate(server.folder().result(matches[0]), 10));
  EXPECT_EQ(server.results().fetch(matches[0]).error().code, ErrorCode::not_found);
  EXPECT_EQ(server.posts().take(scene.now())->match, matches[1]);
  EXPECT_EQ(listed(), std::vector{matches[1]});
}

TEST_F(Results, OneThatTheBackendRefusesIsTriedEverLessOftenAndHoldsUpNoOther) {
  const std::vector matches = end_matches(3);
  std::map<MatchId, int> tries;
  for (Instant now = scene.now(); now < scene.now() + 10min; now = server.posts().deadline()) {
    while (std::optional<PostQueue::Post> post = server.posts().take(now)) {
      ++tries[post->match];
      if (post->match == matches[0]) {
        server.posts().failed(*post, now);
      } else {
        server.posts().succeeded(*post);
      }
    }
  }
  EXPECT_EQ(tries, (std::map<MatchId, int>{{matches[0], 26}, {matches[1], 1}, {matches[2], 1}}));
  server.stop();
  restart();
  EXPECT_EQ(server.results().unposted_count(), 1U);
  EXPECT_EQ(server.posts().take(scene.now())->match, matches[0]);
}

TEST_F(Results, OnlyThoseThatAreOldAndPostedAreDeleted) {
  const std::vector matches = end_matches(3);
  const PostQueue::Post delayed = *server.posts().take(scene.now());
  while (const auto post = server.posts().take(scene.now())) server.posts().succeeded(*post);
  EXPECT_EQ(prune(), 0U);
  server.disk.now += 7200;
  EXPECT_EQ(prune(), 2U);
  EXPECT_EQ(listed(), std::vector{matches[0]});

  // The one that is left does not make each later look go over the others again.
  int calls = 0;
  server.disk.fate = [&calls](const Path& /*path*/) {
    ++calls;
    return SimulatedDisk::Fate::succeed;
  };
  EXPECT_EQ(prune(), 0U);
  server.posts().succeeded(delayed);
  EXPECT_EQ(prune(), 1U);
  EXPECT_EQ(calls, 1);
}

TEST_F(Results, WithoutPostsACursorSaysWhichMayBeDeleted) {
  server.settings.posts_results = false;
  restart();
  end_matches(2);
  const std::string cursor = server.results().fetch_after("")->next;
  const std::vector later = end_matches(1);
  server.disk.now += 7200;
  EXPECT_EQ(prune(), 0U);
  EXPECT_EQ(server.results().fetch_after(cursor)->results.size(), 1U);
  EXPECT_EQ(prune(), 2U);
  server.stop();
  restart();
  EXPECT_EQ(listed(), later);
}

TEST_F(Results, AMatchLeadsToItsRoomBeforeAndAfterItsEnd) {
  const MatchId match = open().value();
  EXPECT_EQ(server.journal().store().room_of(match, "default"), ticket.room_id);
  EXPECT_EQ(server.journal().store().room_of(match, "other"), std::nullopt);
  server.stop();
  restart();
  EXPECT_EQ(listed(), std::vector{match});
  EXPECT_EQ(server.journal().store().room_of(match, "default"), ticket.room_id);
  EXPECT_EQ(server.journal().store().room_of(match, "other"), std::nullopt);
  EXPECT_EQ(server.journal().store().room_of(MatchId{1}, "default"), std::nullopt);
}

}  // namespace
}  // namespace backstep::testing
