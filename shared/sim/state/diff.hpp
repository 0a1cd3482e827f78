#pragma once

#include <cstddef>

#include <backstep/state_diff.hpp>
#include <backstep/types.hpp>

#include "sim/state/schema.hpp"

namespace backstep {

/// Compares two serialized states, in time linear in their size. Containers of different sizes
/// are compared as far as both go. Either state may be garbage: from where one breaks the schema,
/// both are compared as bytes.
StateDiff diff_states(const Schema& schema, Bytes a, Bytes b, std::size_t max_fields);

}  // namespace backstep
