#pragma once

#include <array>
#include <optional>

#include "base/bits.hpp"
#include "protocol/messages.hpp"
#include "transport/connection/connection.hpp"

// The headers of the unreliable datagrams, one each way for every tick. Their counters are cut to
// their low bits; whoever reads one widens it against a value that it knows to be near.

namespace backstep {

inline constexpr int generation_bits = 4;
inline constexpr int tick_bits = 16;
inline constexpr int offset_bits = 24;

/// Whether a packet that carries `low` dates from after the Welcome, or the Schedule, of that
/// number.
constexpr bool same_generation(std::uint32_t low, std::uint32_t generation) {
  return low == generation % (1U << generation_bits);
}

/// Bytes of the tick stream.
struct StreamRange {
  StreamOffset begin = 0;
  StreamOffset end = 0;
};

/// Precedes the client's inputs.
struct ClientHeader {
  struct Digest {
    std::uint32_t tick = 0;
    std::uint32_t digest = 0;  ///< The low half of the running digest at that confirmed tick.
  };

  /// Sent about twelve times a second, and answered by an Echo.
  struct Status {
    static constexpr std::uint32_t max_copies = 15;

    std::uint8_t probe = 0;
    std::uint32_t received = 0;  ///< The offset up to which the client has the whole stream.
    std::uint32_t copies = 0;    ///< In how many packets it wants each byte.
    std::optional<Digest> digest;
  };

  static constexpr std::size_t max_gaps = 3;
  static constexpr std::size_t max_size = 32;

  std::uint32_t generation = 0;
  std::uint32_t schedule = 0;  ///< How many Schedules the client had when it sampled its inputs.
  std::optional<Status> status;
  std::size_t gap_count = 0;
  std::array<StreamRange, max_gaps> gaps;  ///< To be sent again.
};

/// A player's round trip, for the others to show.
struct SeatRoundTrip {
  static constexpr Duration unit = std::chrono::milliseconds{2};
  static constexpr int bits = 9;

  Seat seat;
  std::uint16_t units = 0;
};

/// Precedes a piece of the tick stream.
struct ServerHeader {
  /// When a Status arrived: what the client steers its clock by.
  struct Echo {
    static constexpr Duration time_unit = std::chrono::microseconds{256};
    /// They wrap after more than twice the longest timeout of a connection.
    static constexpr int arrival_bits = 25;

    std::uint8_t probe = 0;
    std::uint32_t arrival = 0;  ///< Since the server made the connection.
    std::uint8_t loss = 0;      ///< Of the client's datagrams, in 255ths.
    /// If there is one, it takes the place of `loss`.
    std::optional<SeatRoundTrip> round_trip;
  };

  static constexpr std::size_t max_size = 12;

  std::uint32_t generation = 0;
  std::optional<Echo> echo;
  std::optional<std::uint32_t> input_received;  ///< The newest tick of the client's inputs.
  std::uint32_t offset = 0;                     ///< Of the piece that follows.
};

/// The most of the stream that fits in a packet.
inline constexpr StreamOffset max_piece_size = max_unreliable_size - ServerHeader::max_size;

void write_header(BitWriter& out, const ClientHeader& header);
void write_header(BitWriter& out, const ServerHeader& header);

/// Any bits read as some header; check the reader afterwards.
ClientHeader read_client_header(BitReader& in);
ServerHeader read_server_header(BitReader& in);

}  // namespace backstep
