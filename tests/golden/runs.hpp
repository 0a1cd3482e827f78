#pragma once

// The golden runs. Each one must compute the same bits on every platform.

#include "tests/golden/trace.hpp"

namespace backstep::golden {

/// Every function of the maths, and the hashes. An object is an expression, and a tick is a set of
/// arguments.
Trace run_maths();
/// The same for the geometry.
Trace run_geometry();

/// 64 particles that bounce off a box and each other, for 600 ticks.
Trace run_particles();
/// The ballistics example, in a wind that changes.
Trace run_ballistics();
/// A match of the arena example, whose players come and go.
Trace run_arena();

}  // namespace backstep::golden
