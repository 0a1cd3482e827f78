#pragma once

// Fixed-point numbers, vectors and random numbers that give the same bits on every platform.

#include <backstep/math/arithmetic.hpp>
#include <backstep/math/exponential.hpp>
#include <backstep/math/fixed.hpp>
#include <backstep/math/fnv.hpp>
#include <backstep/math/quaternion.hpp>
#include <backstep/math/random.hpp>
#include <backstep/math/rotation.hpp>
#include <backstep/math/text.hpp>
#include <backstep/math/trigonometry.hpp>
#include <backstep/math/vector.hpp>
