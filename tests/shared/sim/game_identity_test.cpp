#include "sim/game/game_identity.hpp"

#include <set>

#include <gtest/gtest.h>

namespace backstep::testing {
namespace {

TEST(ABuildsFingerprint, CoversAllOfItsIdentityButTheCompiler) {
  const GameIdentity game{"pong", 1, 60, 2, 4, {Buffer{1}, Buffer{2}}, "gcc -O2"};
  std::vector<GameIdentity> others(8, game);
  others[0].name = "ping";
  ++others[1].version;
  ++others[2].tick_rate;
  ++others[3].max_players;
  ++others[4].input_size;
  others[5].schemas[4] = {3};
  others[6].schemas = {Buffer{1, 2}};
  others[7].build = "clang -O0";

  EXPECT_EQ(fingerprint(others[7]), fingerprint(game));
  std::set<std::uint64_t> fingerprints;
  for (const GameIdentity& other : others) fingerprints.insert(fingerprint(other));
  EXPECT_EQ(fingerprints.size(), others.size());
}

}  // namespace
}  // namespace backstep::testing
