#pragma once

#include "sim/game/loaded_game.hpp"

namespace backstep::fuzz {

/// A typed game for four, at 20 ticks a second, with every kind of field and every part that
/// crosses the wire. Its step is defined for any state that loads, so each finding is Backstep's.
const GameHandle& sampler();

/// What a command asks of the sampler's room.
enum class Order : std::uint8_t { spawn, nap, kick, close_joins, finish, fail };

Buffer sampler_command(Order order, std::uint8_t number);

}  // namespace backstep::fuzz
