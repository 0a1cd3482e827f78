#pragma once

/// Containers for a game's state. Each has a fixed capacity, lives wholly inside the state, is
/// trivially copyable, and is serialized without its unused slots.

#include <backstep/containers/inline_string.hpp>
#include <backstep/containers/inline_vector.hpp>
#include <backstep/containers/pool.hpp>
#include <backstep/containers/stable_sort.hpp>
