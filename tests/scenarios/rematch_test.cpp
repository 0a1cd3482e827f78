// The vote on a rematch.

#include <gtest/gtest.h>

#include "tests/support/scene/scene.hpp"

namespace backstep::testing {
namespace {

using enum ClientStatus;

/// Players who have just finished a match.
struct ResultScreen : Scene {
  ResultScreen(std::uint8_t count, std::uint32_t min_players, bool has_roster)
      : Scene({.rooms = {.min_players = min_players}}) {
    if (has_roster) open_for(count);
    for (std::uint64_t id = 1; id <= count; ++id) add_player(id);
    EXPECT_TRUE(await_play());
    order({.order = Probe::Order::finish});
    run_for(1s);
  }

  SimulatedClient& player(std::size_t id) { return *clients()[id - 1]; }
  ClientStatus status(std::size_t id) { return player(id).core().status(); }
  void vote(std::size_t id) {
    player(id).core().rematch();
    run_for(1s);
  }
};

TEST(Rematch, EveryoneSeesAVoteAndNothingBeginsBeforeTheLast) {
  for (const bool has_roster : {false, true}) {
    ResultScreen scene(2, 1, has_roster);
    scene.vote(1);
    scene.run_for(20s);
    for (const auto& client : scene.clients()) {
      EXPECT_EQ(client->core().status(), finished);
      for (const RoomMember& member : client->core().members())
        EXPECT_EQ(member.wants_rematch, member.player == PlayerId{1});
    }

    // The slower one is waited for, though the game could start with one.
    scene.player(2).set_link(links::awful, links::awful);
    scene.vote(2);
    ASSERT_TRUE(scene.run_until(
        [&] { return scene.record().matches.size() == 2 && scene.tick() > Tick{0}; }, 10s));
    EXPECT_TRUE(scene.state().seats[0].seated && scene.state().seats[1].seated);
    ASSERT_TRUE(scene.await_play());
    EXPECT_FALSE(scene.player(2).core().members()[0].wants_rematch);
  }
}

TEST(Rematch, APlayerWhoLeavesEndsTheWaitAtOnce) {
  for (const bool leaves_first : {false, true}) {
    ResultScreen scene(3, 2, true);
    if (leaves_first) scene.player(3).leave();
    scene.vote(1);
    scene.vote(2);
    scene.player(3).leave();
    EXPECT_TRUE(scene.await_play(1s));
  }
}

TEST(Rematch, IsRefusedAtOnceIfTooFewAreLeftAndOpensNoMatch) {
  ResultScreen scene(2, 2, true);
  scene.vote(1);
  scene.run_for(20s);
  ASSERT_EQ(scene.status(1), finished);
  scene.player(2).leave();
  scene.run_for(200ms);
  ASSERT_EQ(scene.status(1), closed);
  EXPECT_EQ(scene.player(1).core().error()->code, ErrorCode::refused);
  EXPECT_EQ(scene.record().rooms.size(), 1U);
}

TEST(Rematch, IsRefusedOnceTheOnlyOpponentHasIdledForTooLong) {
  ResultScreen scene(2, 2, true);
  scene.vote(1);
  scene.run_for(30s);
  EXPECT_EQ(scene.status(1), closed);
  EXPECT_EQ(scene.status(2), finished);
}

TEST(Rematch, AVoterCanTellThatTheServerHasGone) {
  ResultScreen scene(1, 1, true);
  ASSERT_TRUE(scene.player(1).core().members()[0].connected);
  scene.kill_server();
  scene.run_for(1500ms);
  EXPECT_FALSE(scene.player(1).core().members()[0].connected);
}

TEST(Rematch, GoesAheadWithoutTheUndecidedWhoMayStillFollow) {
  ResultScreen scene(3, 2, true);
  scene.vote(1);
  scene.vote(2);
  scene.run_for(27s);
  EXPECT_EQ(scene.status(1), finished);
  scene.run_for(2s);
  EXPECT_EQ(scene.status(1), playing);
  EXPECT_EQ(scene.status(3), finished);
  scene.vote(3);
  EXPECT_TRUE(scene.await_play(1s));
}

TEST(Rematch, AVoteOutlastsAnOutageWheneverTheOtherComes) {
  for (const Duration later : {100ms, 5000ms, 11000ms}) {
    ResultScreen scene(2, 2, true);
    scene.vote(1);
    scene.player(1).cut_link(12s);
    scene.run_for(later);
    scene.vote(2);
    EXPECT_TRUE(scene.await_play(15s));
    EXPECT_EQ(scene.status(1), playing);
    EXPECT_EQ(scene.record().rooms.size(), 2U);
  }
}

TEST(Rematch, ANewcomerToAnOpenRoomDoesNotWaitForTheVote) {
  ResultScreen scene(2, 1, false);
  const SimulatedClient& newcomer = scene.add();
  scene.run_for(1s);
  EXPECT_EQ(newcomer.core().status(), playing);
}

}  // namespace
}  // namespace backstep::testing
