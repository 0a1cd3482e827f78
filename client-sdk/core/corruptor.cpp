#include "client-sdk/core/corruptor.hpp"

#include <algorithm>

#include <backstep/math/random.hpp>

#include "sim/state/diff.hpp"

namespace backstep {
namespace {

/// Flips a bit that changes exactly one field, and leaves a state that the game will load.
Expected<std::string> flip_a_bit(GameInstance& instance, std::uint64_t seed) {
  Buffer original(instance.state_capacity());
  const Expected<std::size_t> size = instance.save(original.data());
  if (!size) return size.error();
  original.resize(*size);
  Random random(seed);
  Buffer flipped;
  Buffer reloaded(instance.state_capacity());
  for (int attempt = 0; attempt < 1000 && !original.empty(); ++attempt) {
    flipped = original;
    std::uint8_t& byte = flipped[random.below(flipped.size())];
    byte ^= static_cast<std::uint8_t>(1 << random.below(8));
    const StateDiff diff = diff_states(instance.game().schema(Part::state), original, flipped, 1);
    if (diff.total != 1 || !instance.load(flipped)) continue;
    const Expected<std::size_t> kept = instance.save(reloaded.data());
    if (kept && std::ranges::equal(Bytes(reloaded).first(*kept), flipped))
      return diff.fields[0].path;
  }
  return Error{ErrorCode::invalid_argument, "the game's state has no bit that can be flipped"};
}

}  // namespace

Expected<> Corruptor::edit(Tick tick, GameInstance& instance) {
  Expected<std::string> field = flip_a_bit(instance, std::exchange(plan_, std::nullopt)->seed);
  if (!field) return field.error();
  corruption_ = {tick, *std::move(field)};
  return {};
}

}  // namespace backstep
