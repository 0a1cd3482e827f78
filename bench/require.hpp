#pragma once

#include <type_traits>
#include <utility>

#include <backstep/error.hpp>

#include "bench/table.hpp"

namespace backstep::bench {

/// The value, if there is one. An error ends the suite.
template <class T>
T require(Expected<T> outcome) {
  if (!outcome) fail(outcome.error().message);
  if constexpr (!std::is_void_v<T>) return *std::move(outcome);
}

}  // namespace backstep::bench
