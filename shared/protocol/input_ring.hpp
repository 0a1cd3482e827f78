#pragma once

#include <algorithm>
#include <bit>
#include <optional>
#include <vector>

#include <backstep/types.hpp>

#include "base/copy_bytes.hpp"
#include "base/prefetch.hpp"

namespace backstep {

/// Inputs of one size for a window of ticks. Storing one evicts the tick `capacity` before it.
class InputRing {
 public:
  /// The capacity is rounded up to a power of two.
  InputRing(std::size_t input_size, std::size_t capacity)
      : input_size_(input_size),
        slot_words_(1 + (input_size + sizeof(Word) - 1) / sizeof(Word)),
        mask_(std::bit_ceil(capacity) - 1),
        words_((mask_ + 1) * slot_words_, vacant) {}

  [[nodiscard]] bool contains(Tick tick) const { return words_[slot(tick)] == tick.number; }

  [[nodiscard]] std::optional<Bytes> find(Tick tick) const {
    if (!contains(tick)) return std::nullopt;
    return at(tick);
  }

  /// For a tick that it contains.
  [[nodiscard]] Bytes at(Tick tick) const {
    return {reinterpret_cast<const std::uint8_t*>(words_.data() + slot(tick) + 1), input_size_};
  }

  /// Starts to load the place of a tick.
  void prefetch(Tick tick) const {
    const Word* const words = words_.data() + slot(tick);
    backstep::prefetch(words, words + slot_words_);
  }

  /// Returns the stored copy.
  MutableBytes store(Tick tick, Bytes input) {
    Word* const words = &words_[slot(tick)];
    words[0] = tick.number;
    const MutableBytes stored{reinterpret_cast<std::uint8_t*>(words + 1), input_size_};
    copy_bytes(input, stored);
    return stored;
  }

  void clear() { std::ranges::fill(words_, vacant); }

 private:
  using Word = std::int64_t;
  static constexpr Word vacant = INT64_MIN;

  [[nodiscard]] std::size_t slot(Tick tick) const {
    return (static_cast<std::size_t>(tick.number) & mask_) * slot_words_;
  }

  std::size_t input_size_;
  std::size_t slot_words_;
  std::size_t mask_;
  std::vector<Word> words_;  ///< Each slot's tick lies beside its input, in the same cache line.
};

}  // namespace backstep
