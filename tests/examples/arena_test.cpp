#include "examples/arena/arena.hpp"

#include <gtest/gtest.h>

#include "examples/catalog.hpp"
#include "tests/support/stage.hpp"
#include "tools/simulator/simulator.hpp"

namespace arena {
namespace {

using namespace backstep;
using namespace std::chrono_literals;

constexpr Stick east{Stick::reach, 0};
constexpr Stick west{-Stick::reach, 0};

/// Two fighters without shields on an open row: seat 0 faces seat 1, six units to its east.
class ArenaRules : public testing::Test, public Stage<Arena> {
 protected:
  static constexpr Number row = 5;

  void SetUp() override {
    ASSERT_TRUE(start(1));
    join(0, "Ada");
    join(1);
    step();
    place(0, {-3, row});
    place(1, {3, row});
  }

  Fighter& fighter(std::size_t seat) { return *state.fighters[seat]; }

  void place(std::size_t seat, Vec position) {
    fighter(seat).position = position;
    fighter(seat).timers.shield = 0;
  }

  void shoot_once(Weapon weapon = Weapon::blaster) {
    fighter(0).weapon = weapon;
    fighter(0).ammo = stats_of(weapon).ammo;
    inputs[0].fire = true;
    step();
    inputs[0].fire = false;
  }
};

TEST_F(ArenaRules, NamesComeFromProfilesWithoutControlCharactersOrSplitLetters) {
  join(2, "a\nb\x1b");
  join(3, "123456789012345\xc3\xa9 and more");
  step();
  EXPECT_EQ(fighter(0).standing.name.view(), "Ada");
  EXPECT_EQ(fighter(1).standing.name.view(), "Player 2");
  EXPECT_EQ(fighter(2).standing.name.view(), "ab");
  EXPECT_EQ(fighter(3).standing.name.view(), "123456789012345");
}

TEST_F(ArenaRules, ADiagonalIsNoFasterAndAFighterComesToRest) {
  inputs[0].move = {-Stick::reach, -Stick::reach};
  step(30);
  EXPECT_NEAR(length(fighter(0).velocity).to_double(), run_speed.to_double(), 1e-4);
  inputs[0].move = {};
  step(30);
  EXPECT_EQ(fighter(0).velocity, Vec{});
}

TEST_F(ArenaRules, AFighterSlidesAlongAWall) {
  place(0, {-31, 0});
  inputs[0].move = {-71, 71};
  step(60);
  EXPECT_NEAR(fighter(0).position.x.to_double(), -32 + fighter_radius.to_double(), 0.01);
  EXPECT_GT(fighter(0).position.y, 6);
}

TEST_F(ArenaRules, FightersOnOneSpotArePushedApart) {
  place(1, fighter(0).position);
  step();
  EXPECT_GE(distance(fighter(0).position, fighter(1).position), 2 * fighter_radius - 0.001_fx32);
}

TEST_F(ArenaRules, EveryWeaponHitsAndTheFastestDoesNotPassThrough) {
  for (const Weapon weapon : {Weapon::blaster, Weapon::scatter, Weapon::repeater, Weapon::rail}) {
    place(1, {3, row});
    fighter(1).health = full_health;
    events.clear();
    shoot_once(weapon);
    step(60);
    const auto hits = std::ssize(events_of<Struck>());
    EXPECT_EQ(events_of<Fired>().size(), 1);
    EXPECT_EQ(hits, weapon == Weapon::scatter ? 3 : 1);
    EXPECT_EQ(fighter(1).health, full_health - hits * stats_of(weapon).damage);
  }
}

TEST_F(ArenaRules, AShotBouncesOffOneWallAndEndsAtTheSecond) {
  place(0, {28, 0});
  place(1, {25, 0});
  shoot_once();
  step(30);
  EXPECT_EQ(fighter(0).health, full_health) << "nobody is hurt by their own shot";
  EXPECT_LT(fighter(1).health, full_health);

  place(1, {21, 0});
  fighter(1).health = full_health;
  shoot_once();
  step(25);
  EXPECT_TRUE(state.shots.empty());
  EXPECT_EQ(fighter(1).health, full_health);
}

TEST_F(ArenaRules, ADashPassesThroughAShotAndMustRecharge) {
  shoot_once();
  step(3);
  inputs[1] = {.move = west, .dash = true};
  step(dash_ticks);
  EXPECT_LT(fighter(1).position.x, -1);
  EXPECT_EQ(fighter(1).health, full_health);
  inputs[1] = {.move = east, .dash = true};
  step();
  EXPECT_FALSE(fighter(1).dashing());
}

TEST_F(ArenaRules, AKillScoresAndTheVictimReturnsBehindAShield) {
  fighter(1).health = 1;
  shoot_once();
  while (fighter(1).alive() && tick() < Tick{60}) step();
  ASSERT_EQ(events_of<Killed>().size(), 1);
  EXPECT_EQ(events_of<Killed>()[0].victim, Seat{1});
  EXPECT_EQ(fighter(0).standing.score, kill_score);
  EXPECT_EQ(fighter(1).standing.deaths, 1);
  step(respawn_ticks - 1);
  EXPECT_FALSE(fighter(1).alive());
  step();
  EXPECT_EQ(fighter(1).health, full_health);
  EXPECT_FALSE(fighter(1).vulnerable());
  inputs[1].fire = true;
  step();
  EXPECT_TRUE(fighter(1).vulnerable()) << "firing drops the shield";
}

TEST_F(ArenaRules, AMedkitHealsToFullAtMostAndItsPadRestocks) {
  state.pads[0].item = Item{};
  fighter(0).health = 80;
  place(0, level::pads[0]);
  step(restock_ticks);
  EXPECT_EQ(fighter(0).health, full_health);
  EXPECT_EQ(events_of<PickedUp>().size(), 1);
  step();
  EXPECT_EQ(fighter(0).standing.score, 2 * item_score);
}

TEST_F(ArenaRules, AWeaponLastsAsLongAsItsAmmo) {
  state.pads[0].item = Item{Weapon::rail};
  place(0, level::pads[0]);
  step();
  inputs[0].fire = true;
  step(restock_ticks - 10);
  EXPECT_EQ(std::ranges::count(events_of<Fired>(), Weapon::rail, &Fired::weapon),
            stats_of(Weapon::rail).ammo);
  EXPECT_EQ(fighter(0).weapon, Weapon::blaster);
}

TEST_F(ArenaRules, ANewcomerInheritsNothingFromTheSeat) {
  fighter(0).standing.score = 50;
  shoot_once();
  leave(0);
  join(0, "Bo");
  step();
  EXPECT_TRUE(state.shots.empty());
  EXPECT_EQ(fighter(0).standing.score, 0);
}

TEST_F(ArenaRules, TheMatchEndsAfterTwoMinutesWithTheWinnerFirst) {
  step(120 * tick_rate - 2);
  EXPECT_FALSE(result);
  fighter(1).standing.score = 1000;
  step();
  ASSERT_TRUE(result);
  ASSERT_EQ(result->standings.size(), 2);
  EXPECT_EQ(result->standings[0].seat, Seat{1});
  EXPECT_EQ(result->standings[1].name.view(), "Ada");
}

TEST(Arena, ABadLengthIsRefusedByName) {
  const Expected<> started = Stage<Arena>().start(1, "seconds=0");
  ASSERT_FALSE(started);
  EXPECT_NE(started.error().message.find("seconds"), std::string::npos);
}

TEST(Arena, AForgedInputIsClamped) {
  Buffer bytes = serialize(Arena::Input{.move = {127, -128}, .aim = {-128, 5}});
  game_table<Arena>().check_input(bytes.data());
  EXPECT_EQ(bytes, serialize(Arena::Input{.move = {100, -100}, .aim = {-100, 5}}));
}

TEST(Arena, AFullHouseOfRandomInputsNeverEntersAWall) {
  Stage<Arena> stage;
  ASSERT_TRUE(stage.start(2));
  for (std::uint8_t seat = 0; seat < max_players; ++seat) stage.join(seat);
  Random random(3);
  for (int tick = 0; tick < 1200; ++tick) {
    for (Arena::Input& input : stage.inputs) {
      if (random.below(40) != 0) continue;
      input = {Stick::toward(random.unit_vector<Vec>()), Stick::toward(random.unit_vector<Vec>()),
               true, true};
    }
    stage.step();
    for (const auto& fighter : stage.state.fighters) {
      ASSERT_FALSE(level::first_contact({fighter->position, fighter_radius - 0.01_fx32}, {}));
    }
    for (const Shot& shot : stage.state.shots) {
      ASSERT_FALSE(level::first_contact({shot.position, 0}, {}));
    }
  }
}

TEST(Arena, ABotHuntsDownRandomPlayersAndMostlyHoldsItsControls) {
  constexpr int ticks = 60 * tick_rate;
  for (std::uint64_t seed = 1; seed <= 8; ++seed) {
    Stage<Arena> stage;
    ASSERT_TRUE(stage.start(seed));
    for (std::uint8_t seat = 0; seat < 3; ++seat) stage.join(seat);
    Random random(seed);
    int changes = 0;
    for (int tick = 0; tick < ticks; ++tick) {
      const Buffer before = serialize(stage.inputs[0]);
      stage.play_bot(0, random.next64());
      changes += serialize(stage.inputs[0]) != before ? 1 : 0;
      // Seat 1 runs about and sprays shots, and seat 2 stands still wherever it appears.
      if (tick % 30 == 0) {
        const Stick way = Stick::toward(random.unit_vector<Vec>());
        stage.inputs[1] = {way, way, true};
      }
      stage.step();
    }
    const Standing bot = stage.state.fighters[0]->standing;
    EXPECT_GE(bot.kills, 8) << "seed " << seed;
    EXPECT_LE(bot.deaths, 1) << "seed " << seed;
    EXPECT_LE(changes, ticks / 10) << "seed " << seed;
  }
}

TEST(Arena, TwoBotsNeverLoseEachOtherForLong) {
  for (std::uint64_t seed = 1; seed <= 20; ++seed) {
    Stage<Arena> stage;
    ASSERT_TRUE(stage.start(seed));
    stage.join(0);
    stage.join(1);
    Random random(seed);
    while (!stage.result) {
      stage.events.clear();
      for (std::uint32_t tick = 0; tick < 30 * tick_rate; ++tick) {
        stage.play_bot(0, random.next64());
        stage.play_bot(1, random.next64());
        stage.step();
      }
      EXPECT_FALSE(stage.events_of<Struck>().empty())
          << "seed " << seed << ", tick " << stage.tick().number;
    }
  }
}

TEST(Arena, BotsFinishAMatchOnTheLoadedModuleInAgreementWithIt) {
  const auto module = find_game(ARENA_MODULE);
  ASSERT_TRUE(module) << module.error().message;
  const GameHandle linked = *LoadedGame::open(*find_game("arena"));
  Simulator simulator({.game = *LoadedGame::open(*module), .default_options = "seconds=20"}, 1);
  for (int bot = 0; bot < 6; ++bot) {
    simulator.add_client({.options = {.impairment = links::bad}, .game = linked});
    simulator.run_for(500ms);
  }
  const MatchRecord& match = simulator.record().matches.at(0);
  ASSERT_TRUE(simulator.run_until([&] { return match.ended.has_value(); }, 30s));
  simulator.run_for(2s);

  for (const auto& client : simulator.clients()) {
    EXPECT_GT(client->audit().agreed, 15 * tick_rate);
    EXPECT_EQ(client->audit().knowingly_wrong, 0);
    EXPECT_TRUE(client->audit().silently_wrong.empty());
  }
  EXPECT_EQ(match.last_tick(), Tick{20 * tick_rate});
  Arena::Result result;
  ASSERT_TRUE(deserialize(match.ended->end.result, result));
  ASSERT_EQ(result.standings.size(), 6);
  EXPECT_GE(result.standings[0].kills, 2);
}

}  // namespace
}  // namespace arena
