#pragma once

#include <array>

#include "base/copy_bytes.hpp"
#include "transport/datagram.hpp"

namespace backstep {

/// For trying a datagram that may be another connection's, as a failed decryption spoils it.
class DatagramCopy {
 public:
  /// One that is too large comes out empty.
  explicit DatagramCopy(Bytes datagram)
      : size_(datagram.size() <= max_datagram_size ? datagram.size() : 0) {
    copy_bytes(datagram.first(size_), bytes_);
  }

  MutableBytes bytes() { return MutableBytes(bytes_).first(size_); }

 private:
  std::size_t size_;
  std::array<std::uint8_t, max_datagram_size> bytes_;
};

}  // namespace backstep
