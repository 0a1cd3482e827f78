#pragma once

#include <optional>
#include <vector>

#include <backstep/impairment.hpp>
#include <backstep/types.hpp>

#include "transport/datagram.hpp"

namespace backstep {

/// One direction of an imperfect network. The same seed and calls give the same deliveries on
/// every platform. Once warm, it allocates nothing.
class ImpairedLink {
 public:
  /// Datagrams that would put more than this many in transit are lost.
  static constexpr std::size_t max_in_transit = 16384;

  ImpairedLink(const Impairment& impairment, std::uint64_t seed);

  /// Applies to datagrams pushed from now on.
  void set(const Impairment& impairment) { impairment_ = impairment; }
  [[nodiscard]] const Impairment& impairment() const { return impairment_; }

  /// Copies a datagram in. `address` is not looked at: it comes out again with the bytes.
  void push(const Address& address, Bytes datagram, Instant now);

  /// The next datagram to have arrived by `now`. Its bytes are valid until the next pop.
  std::optional<Datagram> pop(Instant now);

  /// When the next datagram arrives.
  [[nodiscard]] Instant deadline() const { return arrivals_.empty() ? never : arrivals_[0].time; }

 private:
  struct Slot {
    Address address;
    Buffer bytes;
  };

  struct Arrival {
    Instant time;
    std::uint64_t order = 0;
    std::size_t slot = 0;

    auto operator<=>(const Arrival&) const = default;
  };

  std::optional<Instant> pass_bottleneck(std::size_t size, Instant now);
  bool loses();
  void schedule(const Address& address, Bytes datagram, Instant departure);
  [[nodiscard]] Instant after_stall(Instant arrival) const;
  bool happens(double probability);
  double uniform();

  Impairment impairment_;
  std::uint64_t random_state_;
  bool in_burst_ = false;
  Instant bottleneck_free_at_ = Instant::min();
  std::uint64_t scheduled_ = 0;
  std::vector<Arrival> arrivals_;  ///< A heap, earliest first.
  std::vector<Slot> slots_;
  std::vector<std::size_t> free_slots_;
  Buffer popped_;
};

}  // namespace backstep
