#pragma once

#include <span>
#include <string>

#include "sim/state/schema.hpp"

namespace backstep {

/// A serialized state as indented JSON in ASCII, with no value rounded or cut short.
/// docs/replays.md says how each kind of field appears.
///
/// A field that the schema marks as a player id is a string. So is an unmarked 64-bit integer that
/// equals an id of `players`, if a double would round it.
Expected<std::string> state_json(const Schema& schema, Bytes state,
                                 std::span<const PlayerId> players = {});

}  // namespace backstep
