// Room messages, which are no part of a match.

#include <gtest/gtest.h>

#include "tests/support/scene/correspondent.hpp"
#include "tests/support/scene/scene.hpp"

namespace backstep::testing {
namespace {

using enum ClientStatus;
using Order = Probe::Order;

Expected<> announce(Scene& scene, const std::string& text, std::vector<PlayerId> to = {}) {
  return scene.room().act(room_action::Send{std::move(to), {text.begin(), text.end()}},
                          scene.now());
}

TEST(Messages, GoThroughInEveryStatusAndNeverIntoTheMatch) {
  Scene scene;
  scene.open_for(3);
  const Correspondent first(scene.add_player(1));
  const Correspondent second(scene.add_player(2));
  const Correspondent watcher(scene.add_spectator(9));
  scene.run_for(1s);
  Lines said;
  const auto talk_while = [&](ClientStatus status) {
    scene.run_for(1s);
    ASSERT_EQ(first.client->core().status(), status);
    ASSERT_TRUE(first.say(said.emplace_back(to_string(status))));
    scene.run_for(100ms);
    for (const Correspondent* const one : {&first, &second, &watcher})
      EXPECT_EQ(one->lines(), said);
  };
  talk_while(waiting);
  const Correspondent late(scene.add_player(3));
  talk_while(playing);
  scene.order({.order = Order::pause});
  talk_while(held);
  scene.order({.order = Order::finish});
  talk_while(finished);

  EXPECT_EQ(late.lines(), (Lines{"playing", "held", "finished"}));
  EXPECT_EQ(late.received[0].sender, PlayerId{1});
  EXPECT_EQ(scene.tally(*first.client).commands, 0U);
}

TEST(Messages, ReachOnlyThoseWhoAreNamedAndSayWhoSentThem) {
  Scene scene;
  const Correspondent first(scene.add_player(1));
  const Correspondent second(scene.add_player(2));
  const Correspondent watcher(scene.add_spectator(9));
  ASSERT_TRUE(scene.await_play());
  ASSERT_TRUE(watcher.say("psst", {PlayerId{2}, PlayerId{2}, PlayerId{404}}));
  scene.run_for(1s);
  ASSERT_TRUE(announce(scene, "to all") && announce(scene, "to one", {PlayerId{9}}));
  scene.run_for(1s);
  EXPECT_EQ(first.lines(), Lines{"to all"});
  EXPECT_EQ(watcher.lines(), (Lines{"to all", "to one"}));
  ASSERT_EQ(second.lines(), (Lines{"psst", "to all"}));
  const auto& [sender, from_spectator, is_private, payload] = second.received[0];
  EXPECT_TRUE(sender == PlayerId{9} && from_spectator && is_private);
  EXPECT_FALSE(second.received[1].sender || second.received[1].is_private);
}

TEST(Messages, WaitForASenderOrARecipientWhoIsCutOff) {
  Scene scene;
  const Correspondent first(scene.add_player(1, links::bad));
  const Correspondent second(scene.add_player(2, links::bad));
  ASSERT_TRUE(scene.await_play());
  Lines said;
  for (int i = 0; i < 200; ++i) {
    if (i == 10) second.client->cut_link(20s);
    if (i == 100) first.client->cut_link(12s);
    ASSERT_TRUE(first.say(said.emplace_back(std::to_string(i))));
    scene.run_for(250ms);
  }
  scene.run_for(5s);
  EXPECT_EQ(first.client->core().stats().reconnects + second.client->core().stats().reconnects, 2U);
  EXPECT_EQ(first.lines(), said);
  EXPECT_EQ(second.lines(), said);
}

TEST(Messages, SentJustBeforeLeavingStillArrive) {
  Scene scene;
  const Correspondent first(scene.add_player(1, {}));
  const Correspondent second(scene.add_player(2, {}));
  ASSERT_TRUE(scene.await_play());
  ASSERT_TRUE(first.say("gg"));
  first.client->leave();
  scene.run_for(1s);
  EXPECT_EQ(second.lines(), Lines{"gg"});
  EXPECT_FALSE(first.say("bye"));
}

TEST(Messages, AreLimitedInSizeAndRateAndAFloodDelaysNoTick) {
  Scene scene;
  const Correspondent loud(scene.add_player(1));
  const Correspondent other(scene.add_player(2));
  ASSERT_TRUE(scene.await_play());
  EXPECT_FALSE(loud.say(std::string(4097, 'x')));
  EXPECT_FALSE(loud.say("", std::vector<PlayerId>(129)));
  EXPECT_TRUE(loud.say(std::string(4096, 'x'), std::vector(128, PlayerId{2})));
  std::size_t accepted = 1;
  for (int frame = 0; frame < 1000; ++frame) {
    while (loud.say("")) ++accepted;
    scene.run_for(10ms);
  }
  EXPECT_NEAR(double(other.received.size()), 16 * 10 + 10, 10);
  scene.run_for(10s);
  EXPECT_EQ(other.received.size(), accepted);
  EXPECT_EQ(other.client->core().stats().stalled_frames + loud.client->core().stats().reconnects,
            0U);

  std::size_t announced = 0;
  while (announce(scene, "")) ++announced;
  EXPECT_EQ(announced, 512U);
}

TEST(Messages, CarryNothingLiveToOrFromADelayedSpectator) {
  Scene scene({.rooms = {.spectator_delay = 5s}});
  const Correspondent player(scene.add_player(1));
  const Correspondent watcher(scene.add_spectator(8));
  const Correspondent twin(scene.add_spectator(1));
  scene.run_for(1s);
  ASSERT_TRUE(player.say("left flank") && player.say("now", {PlayerId{8}}));
  ASSERT_TRUE(watcher.say("behind you") && watcher.say("run", {PlayerId{1}}));
  scene.run_for(200ms);
  ASSERT_TRUE(announce(scene, "1:0"));
  scene.run_for(4700ms);
  EXPECT_EQ(watcher.lines(), Lines{"behind you"});
  EXPECT_EQ(twin.lines(), (Lines{"behind you", "run"}));
  scene.run_for(10s);
  EXPECT_EQ(watcher.lines(), (Lines{"behind you", "left flank", "now", "1:0"}));
  EXPECT_EQ(player.lines(), (Lines{"left flank", "1:0"}));
}

}  // namespace
}  // namespace backstep::testing
