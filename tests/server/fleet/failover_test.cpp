// A server of a fleet vanishes, freezes or loses its store.

#include "tests/server/fleet/fleet_match.hpp"
#include "tests/support/seeds.hpp"

namespace backstep::testing {
namespace {

bool all_play_in_epoch(FleetMatch& match, std::uint32_t epoch) {
  return std::ranges::all_of(match.players, [&](const SimulatedClient* player) {
    const std::optional<MatchSetup>& setup = player->core().match();
    return setup->epoch == epoch && match.record().find(setup->id, epoch) != nullptr &&
           match.is_playing(*player);
  });
}

Expected<std::string> result_from(FleetScene& fleet, SimulatedServer& server, MatchId match) {
  std::optional<Expected<std::string>> result;
  server.fleet().fetch_result(match, [&](const Expected<std::string>& found) { result = found; });
  fleet.run_until([&] { return result.has_value(); }, 5s);
  return result.value();
}

TEST(Failover, AMatchGoesOnWithinThreeSecondsAndLosesUnderHalfOfOne) {
  for (const std::uint64_t seed : seeds(20)) {
    SCOPED_TRACE("seed " + std::to_string(seed));
    FleetMatch match({}, seed, 8);
    match.run_for(seed * 731ms);
    const Tick last = match.hosted().match().tick();
    match.servers[0].vanish();
    ASSERT_TRUE(match.run_until([&] { return all_play_in_epoch(match, 1000); }, 3s));
    EXPECT_LT(last - match.record().find(match.opening.match, 1000)->first_tick, 30);
    match.expect_whole_to_the_end();
  }
}

TEST(Failover, HappensAgainAndAgain) {
  FleetMatch match;
  for (std::uint32_t term = 1; term <= 5; ++term) {
    SimulatedServer& server = *match.server_of(match.opening);
    server.vanish();
    ASSERT_TRUE(match.run_until([&] { return all_play_in_epoch(match, term * 1000); }, 3s));
    server.start();
    match.run_for(2s);
  }
  match.expect_whole_to_the_end();
}

TEST(Failover, AFrozenServerThatWakesIsFencedAndHasNoResult) {
  FleetMatch match;
  match.command({.order = Probe::Order::finish, .number = 13});
  match.servers[0].freeze(6s);
  match.run_for(8s);
  EXPECT_EQ(match.servers[0].fleet().metrics().fenced, 1);
  EXPECT_EQ(match.servers[0].host().room_count(), 0);
  EXPECT_FALSE(match.servers[0].results().result(match.opening.match));
  ASSERT_TRUE(all_play_in_epoch(match, 1000));
  match.expect_whole_to_the_end();
  for (SimulatedServer& server : match.servers)
    EXPECT_TRUE(result_from(match, server, match.opening.match));
}

TEST(Failover, AServerThatRestartsAtOnceLosesNoTick) {
  FleetMatch match;
  match.servers[0].start();
  match.run_for(4s);
  ASSERT_TRUE(all_play_in_epoch(match, 0));
  EXPECT_EQ(match.server_of(match.opening), &match.servers[0]);
  match.expect_whole_to_the_end();
}

TEST(Failover, AFolderThatComesBackAfterItsResultHasExpiredEndsNothingAgain) {
  FleetMatch match;
  match.servers[0].kill();
  match.run_for(4s);
  match.expect_whole_to_the_end();
  match.let_a_day_pass();
  match.servers[0].start();
  match.run_for(2s);
  EXPECT_EQ(match.servers[0].fleet().metrics().fenced, 1);
  EXPECT_TRUE(match.servers[0].journal().store().unfinished().empty());
}

TEST(Failover, APlayerWhoseOwnLinkFailsAfterTheMatchStaysInTheRoom) {
  for (std::uint64_t seed = 0; seed < 20; ++seed) {
    FleetMatch match({}, seed, 2);
    match.expect_whole_to_the_end();
    match.players[0]->cut_link(1500ms + 31ms * seed);
    match.run_for(5s);
    EXPECT_EQ(match.players[0]->core().error(), nullptr) << "seed " << seed;
  }
}

TEST(Failover, APlayerWhoseOwnLinkFailsTakesTheRoomNowhere) {
  FleetMatch match;
  match.players[0]->set_link(links::typical, {.loss = 1});
  match.run_for(5s);
  match.players[0]->set_link(links::typical, links::typical);
  match.run_for(3s);
  ASSERT_TRUE(all_play_in_epoch(match, 0));
  EXPECT_EQ(match.server_of(match.opening), &match.servers[0]);
}

TEST(Failover, AMatchThatNobodyComesBackToIsAbandoned) {
  FleetMatch match({.rooms = {.seat_grace = 6s}});
  for (SimulatedClient* const player : match.players) player->crash();
  match.servers[0].vanish();
  match.run_for(7s);
  EXPECT_EQ(match.server_of(match.opening), nullptr);
  match.run_for(10s);
  const Expected<std::string> result = result_from(match, match.servers[1], match.opening.match);
  ASSERT_TRUE(result);
  EXPECT_NE(result->find("abandoned"), std::string::npos);
}

TEST(Failover, AResultThatWasNeverPostedIsPostedByAnotherServerWithItsReplay) {
  FleetMatch match;
  match.expect_whole_to_the_end();
  const std::string result = *match.servers[0].results().json(match.opening.match);
  match.servers[0].vanish();
  match.run_for(10s);
  SimulatedServer& heir = match.servers[match.servers[1].results().unposted_count() > 0 ? 1 : 2];
  const std::optional<PostQueue::Post> post = heir.posts().take(match.now());
  ASSERT_TRUE(post);
  EXPECT_EQ(post->json, result);
  EXPECT_TRUE(heir.verified_replay(match.opening.match)->end());

  heir.posts().succeeded(*post);
  match.run_for(1s);
  for (const std::string& key : match.world.store.keys())
    EXPECT_EQ(key.find(":replay:"), std::string::npos);
}

TEST(StoreOutage, DelaysNoTickTakesNoRoomAndOnlyMakesResultsWait) {
  FleetMatch match;
  const std::uint64_t stalled = match.players[0]->core().stats().stalled_frames;
  match.world.store_down_until = match.now() + 20s;
  match.run_for(10s);
  EXPECT_EQ(match.players[0]->core().stats().stalled_frames, stalled);
  EXPECT_TRUE(match.open(1, "meanwhile"));
  // This one is knocking at the other servers when the store comes back, with every lease run out.
  match.players[1]->set_link(links::typical, {.loss = 1});
  match.command({.order = Probe::Order::finish});
  match.run_until([&] { return match.now() >= match.world.store_down_until; }, 20s);
  EXPECT_EQ(match.players[0]->core().end(), nullptr);
  EXPECT_EQ(match.servers[0].fleet().metrics().waiting_results, 1);
  match.run_for(4s);
  EXPECT_NE(match.players[0]->core().end(), nullptr);
  EXPECT_TRUE(match.servers[0].results().result(match.opening.match));
}

TEST(StoreOutage, AStoreThatHasLostEverythingIsFilledAgain) {
  FleetMatch match;
  const auto ended = match.open(0, "ended").value();
  match.room_of(ended)->stop(match.now());
  match.run_for(15s);
  match.world.store.wipe();
  match.run_for(3s);
  match.servers[0].vanish();
  ASSERT_TRUE(match.run_until([&] { return all_play_in_epoch(match, 1000); }, 3s));
  EXPECT_TRUE(result_from(match, match.servers[1], ended.match));
  match.expect_whole_to_the_end();
}

}  // namespace
}  // namespace backstep::testing
