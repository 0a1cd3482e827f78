#pragma once

/// Collision queries in 2D and 3D, in fixed point. See docs/geometry.md.

#include <backstep/geometry/broad_phase.hpp>
#include <backstep/geometry/cast.hpp>
#include <backstep/geometry/overlap.hpp>
#include <backstep/geometry/shapes.hpp>
