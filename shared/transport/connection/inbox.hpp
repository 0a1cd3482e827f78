#pragma once

#include <list>
#include <map>
#include <optional>

#include "transport/connection/frames.hpp"

namespace backstep::transport {

/// The receiving half of a lane: puts fragments in order and joins them into messages. No size is
/// ever announced, so its memory grows only with the bytes that really arrive.
class Inbox {
 public:
  explicit Inbox(Lane lane) : lane_(lane), limit_(max_message_size(lane)) {}

  void set_limit(std::size_t size) { limit_ = std::min(size, max_message_size(lane_)); }

  /// Fails if the fragment is against the protocol, or takes a message past the limit.
  Expected<> accept(std::uint64_t number, Bytes bytes, bool is_last);

  /// Writes this lane's part of an ack.
  void write_ack(ByteWriter& writer) const;

  [[nodiscard]] bool has_message() const { return !unread_.empty(); }

  /// Only if there is one.
  Buffer take_message();

 private:
  struct Fragment {
    Buffer bytes;
    bool is_last = false;
  };

  Expected<> append(Bytes bytes, bool is_last);
  [[nodiscard]] Error over_limit() const;

  Lane lane_;
  std::size_t limit_;
  std::uint64_t missing_ = 0;                ///< The first fragment that has not arrived.
  std::map<std::uint64_t, Fragment> early_;  ///< Those that have arrived beyond it.
  Buffer partial_;
  std::list<Buffer> unread_;
  std::size_t unread_charge_ = 0;
};

}  // namespace backstep::transport
