// What can be tried on one instance. live_test.cpp plays it, with a process for each instance.

#include "examples/ported/ported.h"

#include <gtest/gtest.h>

#include <backstep/math/random.hpp>
#include <backstep/serialize.hpp>

#include "sim/game/game_instance.hpp"
#include "sim/state/diff.hpp"

namespace backstep {
namespace {

class Ported : public ::testing::Test {
 protected:
  void SetUp() override { ASSERT_TRUE(instance->start({.seed = 1})); }

  /// Plays every seat with random buttons, and returns the saved state.
  Buffer play(int ticks, std::uint64_t seed) {
    Random random(seed);
    SeatInputs inputs(ported_game);
    const Buffer occupied(ported_game.max_players, BACKSTEP_SEAT_OCCUPIED);
    for (Tick tick{1}; tick.number <= ticks; ++tick) {
      inputs.assign(occupied, serialize(random.next()));
      EXPECT_TRUE(instance->step(tick, inputs, {}, false, nullptr));
    }
    Buffer saved(instance->state_capacity());
    saved.resize(*instance->save(saved.data()));
    return saved;
  }

  GameHandle game = *LoadedGame::open(ported_game);
  Expected<GameInstance> instance = GameInstance::create(game, {}, "");
};

TEST_F(Ported, ALoadedSavePlaysOnAsTheOriginalDid) {
  const std::size_t first_size = play(0, 0).size();
  for (std::uint64_t seed = 1; seed <= 50; ++seed) {
    const Buffer saved = play(37, seed);
    EXPECT_GT(saved.size(), first_size);
    const Buffer later = play(25, seed);
    ASSERT_TRUE(instance->load(saved));
    EXPECT_EQ(play(25, seed), later);
  }
}

TEST_F(Ported, ABadSaveIsRefusedAndChangesNothing) {
  const Buffer saved = play(30, 1);
  for (std::size_t size = 0; size < saved.size(); ++size) {
    EXPECT_FALSE(instance->load(Bytes(saved).first(size)));
  }
  Buffer ownerless = saved;
  ownerless.back() = 1;
  EXPECT_FALSE(instance->load(ownerless));
  EXPECT_EQ(play(0, 0), saved);
}

TEST_F(Ported, EveryByteOfASaveHasAName) {
  const Buffer saved = play(30, 1);
  for (std::size_t i = 0; i < saved.size(); ++i) {
    Buffer other = saved;
    other[i] ^= 1;
    const StateDiff diff = diff_states(game->schema(Part::state), saved, other, 1);
    const bool is_count = i >= 132 && i < 136;  // A wrong count breaks the schema.
    EXPECT_TRUE(is_count || diff.fields.at(0).path.find("bytes") == std::string::npos) << i;
  }
}

TEST_F(Ported, ASecondInstanceIsRefused) {
  const Expected<GameInstance> second = GameInstance::create(game, {}, "");
  ASSERT_FALSE(second);
  EXPECT_NE(second.error().message.find("globals"), std::string::npos);
}

}  // namespace
}  // namespace backstep
