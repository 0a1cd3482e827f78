#pragma once

#include <span>
#include <string>

#include "sim/state/schema.hpp"

namespace backstep {

/// A serialized state as indented JSON in ASCII, with no value rounded or cut short.
/// docs/replays.md says how each kind of field appears.
///
/// A game may keep a player id in a plain 64-bit integer. One that equals an id of `players`, and
/// that a double would round, is written as a string.
Expected<std::string> state_json(const Schema& schema, Bytes state,
                                 std::span<const PlayerId> players = {});

}  // namespace backstep
