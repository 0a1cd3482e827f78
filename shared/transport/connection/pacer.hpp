#pragma once

#include "transport/connection/meters.hpp"
#include "transport/connection/outbox.hpp"

namespace backstep::transport {

/// Decides how fast fragments leave. It steers by delay: the window grows while the round trip
/// stays near its base, and shrinks once a queue stands at the bottleneck, where it would hold up
/// tick datagrams too. Loss counts only when it is too heavy to be a radio's, since players' links
/// lose datagrams however little is sent.
class Pacer {
 public:
  /// When the next fragment may leave; never, while the window is full.
  [[nodiscard]] Instant next_send(std::size_t bytes_in_flight) const;

  void on_sent(std::size_t size, Duration round_trip, Instant now);

  /// `bytes_in_flight` is from before the ack.
  void on_ack(const Outbox::Progress& progress, std::size_t bytes_in_flight,
              RoundTripMeter& round_trip, Instant now);

  /// After a pause, a large window no longer says what the link carries.
  void on_idle();

 private:
  /// Enough to move 64 KiB in two round trips.
  static constexpr double initial_window = 30 << 10;

  void stop_doubling(Duration target, Instant now);
  void react_to_loss(const Outbox::Progress& progress, Instant now);

  double window_ = initial_window;  ///< The bytes that may be in flight.
  bool doubling_ = true;
  Instant calm_since_;                   ///< The last sign of a queue or of heavy loss.
  Instant hold_until_ = Instant::min();  ///< Until then, delay is from before the last cut.
  DeliveryMeter delivery_;
  Instant next_send_ = Instant::min();
  std::size_t judged_ = 0;
  std::size_t lost_ = 0;
};

}  // namespace backstep::transport
