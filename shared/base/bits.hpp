#pragma once

#include <algorithm>
#include <bit>
#include <cassert>
#include <cstdint>
#include <cstring>

#include <backstep/types.hpp>

namespace backstep {

/// Packs values into bytes, least significant bit first. The caller provides enough room.
class BitWriter {
 public:
  explicit BitWriter(MutableBytes out) : out_(out) {}

  /// Writes the low `count` bits of `value`; at most 32.
  void write(std::uint64_t value, int count) {
    pending_ |= (value & ((std::uint64_t{1} << count) - 1)) << pending_bits_;
    pending_bits_ += count;
    if (pending_bits_ >= 32) spill(4);
  }

  void write_flag(bool flag) { write(flag ? 1 : 0, 1); }

  /// Writes any number of flags that are all false.
  void write_zeros(std::int64_t count) {
    for (; count > 32; count -= 32) write(0, 32);
    write(0, static_cast<int>(count));
  }

  /// Writes a number below 65,535 in an Elias gamma code: 0 takes one bit, 1 and 2 take three.
  void write_small(std::size_t value) {
    const int zeros = static_cast<int>(std::bit_width(value + 1)) - 1;
    write(std::uint64_t{1} << zeros, zeros + 1);
    write(value + 1, zeros);
  }

  /// Writes bytes, from the next byte boundary.
  void write_bytes(Bytes bytes) {
    align();
    assert(size_ + bytes.size() <= out_.size());
    std::copy(bytes.begin(), bytes.end(), out_.data() + size_);
    size_ += bytes.size();
  }

  /// Pads to a whole byte, and returns all that was written.
  Bytes finish() {
    align();
    return out_.first(size_);
  }

 private:
  void align() {
    while (pending_bits_ > 0) spill(1);
    pending_bits_ = 0;
  }

  void spill(int bytes) {
    assert(size_ + bytes <= out_.size());
    std::memcpy(out_.data() + size_, &pending_, bytes);
    size_ += bytes;
    pending_ >>= 8 * bytes;
    pending_bits_ -= 8 * bytes;
  }

  MutableBytes out_;
  std::size_t size_ = 0;
  std::uint64_t pending_ = 0;
  int pending_bits_ = 0;
};

/// Reads what BitWriter wrote, from untrusted bytes. Past the end it yields zeros, and is not ok().
class BitReader {
 public:
  explicit BitReader(Bytes in) : in_(in) {}

  std::uint32_t read(int count) {
    if (loaded_bits_ < count) load(count);
    const auto value = static_cast<std::uint32_t>(loaded_ & ((std::uint64_t{1} << count) - 1));
    loaded_ >>= count;
    loaded_bits_ -= count;
    return value;
  }

  bool read_flag() { return read(1) != 0; }

  std::size_t read_small() {
    int zeros = 0;
    while (!read_flag()) {
      if (++zeros > 15) {
        ok_ = false;
        return 0;
      }
    }
    return (std::size_t{1} << zeros | read(zeros)) - 1;
  }

  /// A view of the next whole bytes.
  Bytes read_bytes(std::size_t size) {
    next_ -= loaded_bits_ / 8;
    loaded_ = 0;
    loaded_bits_ = 0;
    if (size > in_.size() - next_) {
      ok_ = false;
      return {};
    }
    next_ += size;
    return in_.subspan(next_ - size, size);
  }

  Bytes read_rest() { return read_bytes(in_.size() - next_ + loaded_bits_ / 8); }

  [[nodiscard]] bool ok() const { return ok_; }

  /// Whether the input was read exactly: nothing lacking, and nothing left but padding.
  [[nodiscard]] bool finished() const { return ok_ && next_ == in_.size() && loaded_bits_ < 8; }

 private:
  void load(int needed) {
    if (in_.size() - next_ >= 4) {
      std::uint32_t word = 0;
      std::memcpy(&word, in_.data() + next_, 4);
      loaded_ |= std::uint64_t{word} << loaded_bits_;
      loaded_bits_ += 32;
      next_ += 4;
      return;
    }
    for (; next_ < in_.size(); loaded_bits_ += 8) {
      loaded_ |= std::uint64_t{in_[next_++]} << loaded_bits_;
    }
    if (loaded_bits_ < needed) {
      ok_ = false;
      loaded_bits_ = needed;
    }
  }

  Bytes in_;
  std::size_t next_ = 0;
  std::uint64_t loaded_ = 0;
  int loaded_bits_ = 0;
  bool ok_ = true;
};

/// The number nearest to `near` whose low `bits` bits are `low`: undoes a counter's truncation.
constexpr std::int64_t widen(std::uint32_t low, int bits, std::int64_t near) {
  const std::uint64_t difference = low - static_cast<std::uint64_t>(near);
  return near + (static_cast<std::int64_t>(difference << (64 - bits)) >> (64 - bits));
}

}  // namespace backstep
