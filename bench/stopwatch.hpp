#pragma once

#include <algorithm>

#include "bench/clock.hpp"

namespace backstep::bench {

/// Adds up stretches of this thread's processor time, which other programs' load does not add to.
class Stopwatch {
 public:
  void start() { started_ = read(); }

  /// Returns the seconds since start(), less what reading the clock costs.
  double stop() {
    const double taken = read() - started_ - overhead;
    total_ += taken;
    return taken;
  }

  [[nodiscard]] double total() const { return total_; }

 private:
  static double read() noexcept { return seconds_on(CLOCK_THREAD_CPUTIME_ID); }

  static inline const double overhead = []() noexcept {
    double least = 1;
    for (int i = 0; i < 1000; ++i) {
      const double first = read();
      least = std::min(least, read() - first);
    }
    return least;
  }();

  double started_ = 0;
  double total_ = 0;
};

}  // namespace backstep::bench
