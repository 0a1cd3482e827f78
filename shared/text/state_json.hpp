#pragma once

#include <string>

#include "sim/state/schema.hpp"

namespace backstep {

/// A serialized state as indented JSON in ASCII, with no value rounded or cut short.
/// docs/replays.md says how each kind of field appears.
Expected<std::string> state_json(const Schema& schema, Bytes state);

}  // namespace backstep
