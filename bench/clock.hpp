#pragma once

#include <ctime>

namespace backstep::bench {

/// What one of the system's clocks reads, such as a thread's processor time.
inline double seconds_on(clockid_t clock) noexcept {
  timespec time{};
  clock_gettime(clock, &time);
  return static_cast<double>(time.tv_sec) + static_cast<double>(time.tv_nsec) / 1e9;
}

}  // namespace backstep::bench
