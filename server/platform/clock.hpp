#pragma once

#include <chrono>
#include <cstdint>

#include <backstep/types.hpp>

namespace backstep {

inline Instant steady_now() { return std::chrono::steady_clock::now(); }

/// The wall clock, which only dates files and tokens.
inline std::int64_t unix_now() {
  return std::chrono::system_clock::now().time_since_epoch() / std::chrono::seconds{1};
}

inline double in_seconds(Duration duration) {
  return std::chrono::duration<double>(duration).count();
}

}  // namespace backstep
