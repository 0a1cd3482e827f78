#pragma once

#include <list>
#include <memory>
#include <optional>
#include <vector>

#include "transport/connection/frames.hpp"

namespace backstep::transport {

/// The sending half of a lane: cuts messages into numbered fragments, and keeps each until it is
/// acknowledged.
class Outbox {
 public:
  /// What acks have just revealed.
  struct Progress {
    std::size_t delivered_bytes = 0;
    std::size_t delivered = 0;
    std::size_t lost = 0;
  };

  explicit Outbox(Lane lane) : lane_(lane) {}

  bool push(std::shared_ptr<const Buffer> message);

  /// Whether there is a fragment to send, for the first time or again.
  [[nodiscard]] bool has_work() const;

  /// Writes the oldest such fragment, if it fits and leaves room for a probe. Gives its size.
  std::optional<std::size_t> write_fragment(ByteWriter& writer, Instant now);

  /// Reads this lane's part of an ack. Fragments sent before `overdue` that it lacks are lost.
  /// False if it acknowledges a fragment that was never sent.
  [[nodiscard]] bool read_ack(ByteReader& reader, Instant overdue, Progress& progress);

  /// Makes small control fragments due again without waiting to hear of their loss: a repeat costs
  /// a few bytes, where a loss would cost a round trip.
  void repeat_early(Instant now);
  [[nodiscard]] Instant next_early_repeat() const;

  [[nodiscard]] bool is_idle() const { return queued_messages_ == 0; }
  [[nodiscard]] std::size_t bytes_in_flight() const { return bytes_in_flight_; }
  [[nodiscard]] std::size_t unacknowledged_bytes() const { return queued_bytes_; }

 private:
  enum class State : std::uint8_t { due, in_flight, delivered };

  struct Fragment {
    std::shared_ptr<const Buffer> message;
    Bytes bytes;
    bool is_last = false;
    State state = State::due;
    std::uint8_t early_repeats = 0;  ///< How many are left.
    Instant sent;
  };

  void cut_fragment();
  void set_state(Fragment& fragment, State state);
  void release_delivered();
  [[nodiscard]] Instant early_repeat_time(const Fragment& fragment) const;

  Lane lane_;
  std::list<std::shared_ptr<const Buffer>> uncut_;
  std::size_t cut_offset_ = 0;    ///< How much of the first uncut message is in fragments.
  std::vector<Fragment> window_;  ///< From the oldest unacknowledged fragment on.
  std::uint64_t first_number_ = 0;
  std::size_t due_count_ = 0;
  std::size_t bytes_in_flight_ = 0;
  std::size_t queued_bytes_ = 0;
  std::size_t queued_messages_ = 0;
};

}  // namespace backstep::transport
