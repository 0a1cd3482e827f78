#pragma once

#include <algorithm>
#include <cstdint>

#include <backstep/types.hpp>

namespace backstep {

/// A rate limit: one unit comes back every `refill`, and up to `burst` can be saved.
class TokenBucket {
 public:
  TokenBucket(Duration refill, std::int64_t burst) : refill_(refill), span_(refill * burst) {}

  /// Spends `units`, if there are that many. They are no more than the burst.
  bool take(Instant now, std::int64_t units = 1) {
    if (now < available_at(units)) return false;
    full_at_ = std::max(full_at_, now) + refill_ * units;
    return true;
  }

  [[nodiscard]] Instant available_at(std::int64_t units = 1) const {
    return full_at_ - span_ + refill_ * units;
  }

 private:
  Duration refill_;
  Duration span_;
  Instant full_at_{Duration::min() / 2};
};

}  // namespace backstep
