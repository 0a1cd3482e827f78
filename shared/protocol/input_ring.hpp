#pragma once

#include <algorithm>
#include <bit>
#include <optional>
#include <vector>

#include <backstep/types.hpp>

namespace backstep {

/// Inputs of one size for a window of ticks. Storing one evicts the tick `capacity` before it.
class InputRing {
 public:
  /// The capacity is rounded up to a power of two.
  InputRing(std::size_t input_size, std::size_t capacity)
      : input_size_(input_size),
        ticks_(std::bit_ceil(capacity), vacant),
        inputs_(ticks_.size() * input_size) {}

  [[nodiscard]] bool contains(Tick tick) const { return ticks_[slot(tick)] == tick; }

  [[nodiscard]] std::optional<Bytes> find(Tick tick) const {
    if (!contains(tick)) return std::nullopt;
    return Bytes{&inputs_[slot(tick) * input_size_], input_size_};
  }

  /// Returns the stored copy.
  MutableBytes store(Tick tick, Bytes input) {
    ticks_[slot(tick)] = tick;
    const MutableBytes stored{&inputs_[slot(tick) * input_size_], input_size_};
    std::ranges::copy(input, stored.begin());
    return stored;
  }

  void clear() { std::ranges::fill(ticks_, vacant); }

 private:
  static constexpr Tick vacant{INT64_MIN};

  [[nodiscard]] std::size_t slot(Tick tick) const {
    return static_cast<std::size_t>(tick.number) & (ticks_.size() - 1);
  }

  std::size_t input_size_;
  std::vector<Tick> ticks_;
  Buffer inputs_;
};

}  // namespace backstep
