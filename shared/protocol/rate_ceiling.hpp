#pragma once

#include <limits>
#include <optional>

#include "protocol/outbox.hpp"

namespace backstep::transport {

/// Finds the rate of a bottleneck whose queue is too short to show as delay. Players' links lose
/// datagrams however little is sent, so only loss beyond the link's usual share counts. The ceiling
/// then drops to what got through, and rises again, ever faster, for as long as all is well.
class RateCeiling {
 public:
  /// In bytes a second. Infinite until such loss has been seen.
  [[nodiscard]] double rate() const { return rate_; }

  void on_ack(const Outbox::Progress& progress, Duration round_trip, Instant now);

 private:
  void judge(double seconds);

  static constexpr double unlimited = std::numeric_limits<double>::infinity();

  double rate_ = unlimited;
  int calm_samples_ = 0;
  bool stalled_ = false;  ///< Since the last calm sample, there was one in which nothing arrived.

  /// Since `began_`.
  Outbox::Progress sample_;
  std::optional<Instant> began_;

  /// The fragments that the usual share is taken from. At first it is that of an awful link.
  double usual_count_ = 16;
  double usual_lost_ = 4;
};

}  // namespace backstep::transport
