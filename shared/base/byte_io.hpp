#pragma once

#include <algorithm>
#include <cassert>
#include <cstring>
#include <string_view>
#include <type_traits>

#include <backstep/types.hpp>

#include "base/copy_bytes.hpp"

// Little-endian values and LEB128 integers, for the formats that are not FlatBuffers.

namespace backstep {

inline constexpr std::size_t max_varint_size = 8;

inline Bytes bytes_of(std::string_view text) {
  return {reinterpret_cast<const std::uint8_t*>(text.data()), text.size()};
}

inline std::string_view text_of(Bytes bytes) {
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

/// Writes into a buffer that the caller has made large enough.
class ByteWriter {
 public:
  explicit ByteWriter(MutableBytes buffer) : buffer_(buffer) {}

  /// Passes over `size` bytes, and returns them.
  MutableBytes skip(std::size_t size) {
    assert(size <= room());
    size_ += size;
    return buffer_.subspan(size_ - size, size);
  }

  void bytes(Bytes bytes) { copy_bytes(bytes, skip(bytes.size())); }

  template <class T>
  void put(const T& value) {
    static_assert(std::has_unique_object_representations_v<T>);
    std::memcpy(skip(sizeof value).data(), &value, sizeof value);
  }

  void varint(std::uint64_t value) {
    for (; value >= 0x80; value >>= 7) put(static_cast<std::uint8_t>(value | 0x80));
    put(static_cast<std::uint8_t>(value));
  }

  [[nodiscard]] MutableBytes written() const { return buffer_.first(size_); }
  [[nodiscard]] std::size_t size() const { return size_; }
  [[nodiscard]] std::size_t room() const { return buffer_.size() - size_; }

 private:
  MutableBytes buffer_;
  std::size_t size_ = 0;
};

/// Reads untrusted bytes. Past the end it gives zeros and empty spans, and ok() turns false.
class ByteReader {
 public:
  explicit ByteReader(Bytes bytes) : rest_(bytes) {}

  Bytes bytes(std::uint64_t size) {
    if (size > rest_.size()) {
      fail();
      return {};
    }
    const Bytes taken = rest_.first(static_cast<std::size_t>(size));
    rest_ = rest_.subspan(taken.size());
    return taken;
  }

  template <class T>
  T get() {
    static_assert(std::has_unique_object_representations_v<T>);
    T value{};
    if (const Bytes taken = bytes(sizeof value); !taken.empty()) {
      std::memcpy(&value, taken.data(), sizeof value);
    }
    return value;
  }

  /// At most 56 bits, so that sums of them cannot overflow.
  std::uint64_t varint() {
    std::uint64_t value = 0;
    for (std::size_t shift = 0; shift < 7 * max_varint_size; shift += 7) {
      const auto byte = get<std::uint8_t>();
      value |= std::uint64_t{byte & 0x7fU} << shift;
      if (byte < 0x80) return value;
    }
    fail();
    return 0;
  }

  void fail() {
    ok_ = false;
    rest_ = {};
  }

  [[nodiscard]] bool ok() const { return ok_; }
  [[nodiscard]] bool at_end() const { return rest_.empty(); }
  [[nodiscard]] Bytes rest() const { return rest_; }

 private:
  Bytes rest_;
  bool ok_ = true;
};

}  // namespace backstep
