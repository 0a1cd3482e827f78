#pragma once

#include <array>
#include <optional>
#include <vector>

#include "protocol/tick_packets.hpp"

// A match's sealed ticks form one stream of bytes, encoded once for everyone. Each packet carries
// its newest bytes and repeats some before them, so a loss usually costs one tick rather than a
// round trip; a larger gap is asked for. As the stream knows nothing of packets, a tick may span
// any number of them.

namespace backstep {

/// One tick in the stream.
struct StreamEntry {
  std::uint32_t check = 0;  ///< The low bits of the running digest after this tick.
  Bytes record;
  StreamOffset end = 0;  ///< Where the next entry begins.
};

/// In bytes. With two, a desync would go unnoticed for a tick once in 65,536 times.
inline constexpr std::size_t check_size = 3;

constexpr std::uint32_t digest_check(std::uint64_t digest) {
  return static_cast<std::uint32_t>(digest % (1U << 8 * check_size));
}

/// A stretch of the stream, in one piece. Views last until it next changes.
class StreamBuffer {
 public:
  StreamBuffer();

  [[nodiscard]] StreamOffset begin() const { return begin_; }
  [[nodiscard]] StreamOffset end() const { return origin_ + std::ssize(bytes_); }
  [[nodiscard]] Bytes view(StreamRange range) const {
    return {bytes_.data() + (range.begin - origin_), std::size_t(range.end - range.begin)};
  }

  /// The entry at `offset`, if all of it lies before `limit`.
  [[nodiscard]] std::optional<StreamEntry> entry_at(StreamOffset offset, StreamOffset limit) const;

  void restart(StreamOffset offset);
  void append_entry(std::uint64_t digest, Bytes record);
  /// Writes anywhere from begin() on, growing as needed.
  void write(StreamOffset offset, Bytes bytes);
  /// Forgets what lies before `offset`, which is at most end().
  void release(StreamOffset offset) { begin_ = std::max(begin_, offset); }

 private:
  Buffer bytes_;
  StreamOffset origin_ = 0;  ///< Of bytes_[0].
  StreamOffset begin_ = 0;
};

/// Chooses which bytes of the stream go into one client's packets.
class StreamSender {
 public:
  /// The client counts each offset as `shift` more, if its stream began on another server.
  explicit StreamSender(StreamOffset start = 0, StreamOffset shift = 0);

  /// An offset as a packet carries it.
  [[nodiscard]] std::uint32_t on_the_wire(StreamOffset offset) const {
    return static_cast<std::uint32_t>(offset + shift_);
  }

  /// The client is known to have everything before this.
  [[nodiscard]] StreamOffset received() const { return received_; }
  [[nodiscard]] StreamOffset sent() const { return sent_; }

  /// Takes what the client says about the stream.
  void on_header(const ClientHeader& header);

  /// The next piece to send, of the part of the stream that is `available`: what the client asked
  /// for again, then what is new. Nothing if there is neither.
  std::optional<StreamRange> next(StreamRange available);

  /// A piece for a packet that is sent for another reason: the newest bytes once more.
  [[nodiscard]] StreamRange tail(StreamRange available) const;

 private:
  [[nodiscard]] StreamOffset from_the_wire(std::uint32_t low) const {
    return widen(low, offset_bits, sent_ + shift_) - shift_;
  }
  [[nodiscard]] StreamRange with_repeats(StreamRange available, StreamOffset end) const;

  StreamOffset shift_;
  StreamOffset received_;
  StreamOffset sent_;
  std::uint32_t copies_ = 3;
  std::size_t pieces_ = 0;
  std::array<StreamOffset, ClientHeader::Status::max_copies + 1> piece_starts_{};
  std::size_t request_count_ = 0;
  std::array<StreamRange, 16> requests_;
};

/// Puts the stream together again from pieces that are lost, repeated and reordered.
class StreamReceiver {
 public:
  /// What may pile up unread, as it does while a snapshot is on its way.
  static constexpr StreamOffset max_buffered = 32 << 20;

  StreamReceiver();

  void restart(StreamOffset offset);
  void receive(std::uint32_t low_offset, Bytes piece);

  /// Everything from begin() up to this has arrived.
  [[nodiscard]] StreamOffset received() const { return received_; }
  [[nodiscard]] StreamOffset begin() const { return buffer_.begin(); }
  [[nodiscard]] std::optional<StreamEntry> entry_at(StreamOffset offset) const {
    return buffer_.entry_at(offset, received_);
  }
  void release(StreamOffset offset) { buffer_.release(std::min(offset, received_)); }

  /// Whether request_gaps() would ask for anything.
  [[nodiscard]] bool wants_gaps(Instant now) const {
    return received_ < known_end_ && (now >= retry_at_ || first_gap_from(requested_).has_value());
  }
  void request_gaps(ClientHeader& header, Instant now, Duration round_trip);

 private:
  [[nodiscard]] std::optional<StreamRange> first_gap_from(StreamOffset offset) const;

  StreamBuffer buffer_;
  StreamOffset received_ = 0;
  StreamOffset known_end_ = 0;
  std::vector<StreamRange> islands_;  ///< What has arrived past a gap: sorted, and not touching.
  StreamOffset requested_ = 0;  ///< Gaps before this have been asked for since the last retry.
  Instant retry_at_ = Instant::min();
};

}  // namespace backstep
