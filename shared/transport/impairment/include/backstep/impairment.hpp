#pragma once

#include <optional>
#include <string_view>

#include <backstep/types.hpp>

namespace backstep {

/// What one direction of a simulated network does to datagrams. The default does nothing.
struct Impairment {
  Duration delay{};   ///< One way: half of the round trip.
  Duration jitter{};  ///< Each delay is off by up to this, either way, uniformly. It may reorder.
  double loss = 0;    ///< The chance, from 0 to 1, that a datagram is lost. 1 is an outage.
  double burst_loss = 0;             ///< The chance that a datagram begins a run of losses.
  double burst_length = 5;           ///< The mean number of datagrams in such a run.
  double duplication = 0;            ///< The chance that a datagram arrives twice.
  std::int64_t bits_per_second = 0;  ///< The capacity, counting IPv4 and UDP headers; 0 for no cap.
  std::size_t queue_bytes = 65536;   ///< What may wait for that capacity. The rest is lost.
  /// Once in every `stall_interval`, all datagrams are held for `stall_length` and then delivered
  /// together, as by a Wi-Fi adapter that scans for networks.
  Duration stall_interval{};
  Duration stall_length{};

  bool operator==(const Impairment&) const = default;

  /// One direction of a link with this round trip, give or take `spread`, and this loss each way.
  static constexpr Impairment of_round_trip(Duration round_trip, Duration spread, double loss) {
    return {.delay = round_trip / 2, .jitter = spread / 2, .loss = loss};
  }
};

/// The links that Backstep is measured on. Apply one to each direction.
namespace links {

inline constexpr Impairment good =
    Impairment::of_round_trip(std::chrono::milliseconds{40}, std::chrono::milliseconds{4}, 0.005);
inline constexpr Impairment typical =
    Impairment::of_round_trip(std::chrono::milliseconds{100}, std::chrono::milliseconds{10}, 0.02);
inline constexpr Impairment bad =
    Impairment::of_round_trip(std::chrono::milliseconds{200}, std::chrono::milliseconds{40}, 0.1);
inline constexpr Impairment awful =
    Impairment::of_round_trip(std::chrono::milliseconds{400}, std::chrono::milliseconds{40}, 0.2);

/// The link called "good", "typical", "bad" or "awful".
constexpr std::optional<Impairment> named(std::string_view name) {
  if (name == "good") return good;
  if (name == "typical") return typical;
  if (name == "bad") return bad;
  if (name == "awful") return awful;
  return std::nullopt;
}

}  // namespace links

}  // namespace backstep
