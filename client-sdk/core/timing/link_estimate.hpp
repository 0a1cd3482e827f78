#pragma once

#include <vector>

#include "protocol/tick_packets.hpp"

namespace backstep {

/// Learns at what time, on the server's clock, a packet sent now would arrive.
///
/// Each echo gives one sample of that offset. It does not depend on how the client steers, so there
/// is no loop to oscillate however long the round trip; and it needs neither synchronized clocks
/// nor equal delays in the two directions.
class LinkEstimate {
 public:
  [[nodiscard]] bool probe_due(Instant now) const;
  /// Returns the probe's number.
  std::uint8_t send_probe(Instant now);
  void on_echo(const ServerHeader::Echo& echo);

  [[nodiscard]] bool known() const { return samples_ >= enough_samples; }

  /// Add it to a local time for the mean arrival, counted from when the server made the connection.
  [[nodiscard]] Duration offset() const { return estimate_.offset; }
  /// The mean distance of an arrival from that.
  [[nodiscard]] Duration jitter() const { return estimate_.jitter; }
  /// Of this client's datagrams, from 0 to 1.
  [[nodiscard]] double loss() const { return loss_; }

 private:
  static constexpr int enough_samples = 4;

  struct Estimate {
    Duration offset{};
    Duration jitter{};

    /// A sample that is further off than this is no jitter.
    [[nodiscard]] Duration limit() const { return 6 * jitter + std::chrono::milliseconds{20}; }
  };

  /// Samples in a row that are far from the estimate, and close to each other.
  struct Outliers {
    int count = 0;
    Duration first{};
    Duration sum{};
    Estimate before;
  };

  /// Whether the sample has shown that the offset has jumped. The estimate has then followed it.
  bool follow_jump(Duration sample);

  std::uint8_t next_probe_ = 0;
  Instant last_probe_ = Instant::min();
  int samples_ = 0;
  std::int64_t last_arrival_ = 0;
  Estimate estimate_;
  Outliers outliers_;
  double loss_ = 0;
  std::vector<Instant> sent_at_ = std::vector<Instant>(256);  ///< By the probe's number.
};

}  // namespace backstep
