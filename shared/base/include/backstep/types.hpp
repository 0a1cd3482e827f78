#pragma once

#include <bit>
#include <chrono>
#include <compare>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

namespace backstep {

static_assert(std::endian::native == std::endian::little, "Backstep needs a little-endian target");

using Bytes = std::span<const std::uint8_t>;
using MutableBytes = std::span<std::uint8_t>;
using Buffer = std::vector<std::uint8_t>;

using Duration = std::chrono::nanoseconds;

/// A moment on a monotonic clock. Logic is always handed one, and never reads a clock itself.
using Instant = std::chrono::time_point<std::chrono::steady_clock, Duration>;

/// The deadline of something that has nothing to do.
inline constexpr Instant never = Instant::max();

/// A step of the simulation. The state of tick T is what stepping with the inputs of tick T gives;
/// a new match starts from the state of tick 0.
struct Tick {
  std::int64_t number = 0;

  constexpr auto operator<=>(const Tick&) const = default;
  constexpr Tick& operator++() { return *this = *this + 1; }
  friend constexpr Tick operator+(Tick tick, std::int64_t ticks) { return {tick.number + ticks}; }
  friend constexpr Tick operator-(Tick tick, std::int64_t ticks) { return {tick.number - ticks}; }
  friend constexpr std::int64_t operator-(Tick a, Tick b) { return a.number - b.number; }
};

/// A player's place in a match, from 0 to the game's `max_players` - 1.
struct Seat {
  std::uint8_t index = 0;

  constexpr auto operator<=>(const Seat&) const = default;
};

/// Who a player is, across connections and matches: the client id of their connect token.
enum class PlayerId : std::uint64_t {};

}  // namespace backstep
