#pragma once

#include <array>
#include <optional>

#include "transport/cipher.hpp"
#include "transport/datagram.hpp"

namespace backstep::transport {

/// Which of the last 256 sequence numbers have arrived.
class ReplayWindow {
 public:
  static constexpr std::uint64_t size = 256;

  /// One past the newest.
  [[nodiscard]] std::uint64_t next() const { return next_; }

  [[nodiscard]] bool is_fresh(std::uint64_t sequence) const {
    return sequence >= next_ || (next_ - sequence <= size && !(word(sequence) & bit(sequence)));
  }

  void record(std::uint64_t sequence) {
    if (sequence >= next_ + size) {
      seen_ = {};
      next_ = sequence;
    }
    for (; next_ <= sequence; ++next_) seen_[next_ % size / 64] &= ~bit(next_);
    seen_[sequence % size / 64] |= bit(sequence);
  }

  /// The sequence number nearest to the next one that ends in these 16 bits.
  [[nodiscard]] std::uint64_t expand(std::uint16_t low_bits) const {
    const auto ahead = static_cast<std::int16_t>(low_bits - next_);
    return ahead < 0 && next_ < std::uint64_t(-ahead) ? low_bits : next_ + ahead;
  }

 private:
  [[nodiscard]] std::uint64_t word(std::uint64_t sequence) const {
    return seen_[sequence % size / 64];
  }
  static std::uint64_t bit(std::uint64_t sequence) { return std::uint64_t{1} << sequence % 64; }

  std::array<std::uint64_t, size / 64> seen_{};
  std::uint64_t next_ = 0;
};

enum class Side : std::uint8_t { client, server };

/// The outside of a connection's datagrams: header, sequence numbers, encryption, replay defence.
class PacketProtection {
 public:
  static constexpr std::size_t max_header_size = 1 + sizeof(ConnectionId) + sizeof(std::uint64_t);
  static constexpr std::size_t max_payload_size = max_datagram_size - max_header_size - tag_size;

  /// Room for a payload, and for the protection to be put around it where it lies.
  struct Draft {
    std::array<std::uint8_t, max_datagram_size> bytes;

    MutableBytes payload() { return {bytes.data() + max_header_size, max_payload_size}; }
  };

  struct Unprotected {
    std::optional<DropReason> dropped;
    bool has_frames = false;
    bool is_newest = false;
    std::uint64_t sequence = 0;
    Bytes payload;
  };

  PacketProtection(Side side, const KeyPair& keys);

  /// Encrypts the first `size` bytes of the draft's payload, and returns the datagram. `kind` is
  /// unreliable or frames; it is widened when the peer might not be able to place the sequence.
  Bytes protect(Draft& draft, std::size_t size, DatagramKind kind, ConnectionId id);

  /// Decrypts in place.
  Unprotected unprotect(MutableBytes datagram);

  /// The size of the datagram that protect would now make.
  [[nodiscard]] std::size_t datagram_size(std::size_t payload_size) const;

  /// What to tell the peer, for it to pass to on_peer_expects.
  [[nodiscard]] std::uint64_t expected() const { return window_.next(); }

  /// False if the peer claims to have seen a datagram that was never sent.
  [[nodiscard]] bool on_peer_expects(std::uint64_t sequence);

  [[nodiscard]] Side side() const { return side_; }

 private:
  [[nodiscard]] bool must_widen() const;

  Key send_key_;
  Key receive_key_;
  ReplayWindow window_;
  std::uint64_t next_sequence_ = 0;
  std::uint64_t peer_expects_ = 0;
  Side side_;
};

}  // namespace backstep::transport
