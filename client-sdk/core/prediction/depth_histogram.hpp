#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

namespace backstep {

/// Counts rollbacks by their depth in ticks.
class DepthHistogram {
 public:
  void add(std::int64_t depth) {
    ++counts_[static_cast<std::size_t>(std::min(depth, std::ssize(counts_) - std::int64_t{1}))];
    ++count_;
    sum_ += depth;
    deepest_ = std::max(deepest_, depth);
  }

  [[nodiscard]] std::uint64_t count() const { return count_; }
  [[nodiscard]] std::int64_t deepest() const { return deepest_; }
  [[nodiscard]] double mean() const {
    return count_ == 0 ? 0 : static_cast<double>(sum_) / static_cast<double>(count_);
  }

  /// The least depth that `percent` of the rollbacks do not exceed.
  [[nodiscard]] std::int64_t percentile(std::uint64_t percent) const {
    std::uint64_t within = 0;
    std::size_t depth = 0;
    while ((within += counts_[depth]) * 100 < count_ * percent) ++depth;
    return static_cast<std::int64_t>(depth);
  }

 private:
  std::uint64_t count_ = 0;
  std::int64_t sum_ = 0;
  std::int64_t deepest_ = 0;
  std::vector<std::uint64_t> counts_ = std::vector<std::uint64_t>(512);
};

}  // namespace backstep
