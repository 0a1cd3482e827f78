#pragma once

#include <string>

#include <backstep/error.hpp>

#include "base/byte_io.hpp"
#include "transport/connection/lane.hpp"
#include "transport/connection/packet_protection.hpp"

// What both ends agree on about the inside of a frames datagram.

namespace backstep::transport {

/// The first byte of each frame.
enum class FrameKind : std::uint8_t {
  welcome = 1,        ///< The connection's id.
  probe = 2,          ///< The time of sending. Asks for an ack.
  ack = 3,            ///< The newest probe's time, and which fragments have arrived.
  close = 4,          ///< An error code and a message.
  path_test = 5,      ///< A secret, sent to a client's new address.
  path_proof = 6,     ///< That secret, returned.
  fragment = 8,       ///< A piece of a reliable message.
  last_fragment = 9,  ///< The piece that ends it.
};

inline constexpr std::size_t welcome_size = 1 + sizeof(ConnectionId);
inline constexpr std::size_t max_probe_size = 1 + max_varint_size;
inline constexpr std::size_t max_fragment_header_size = 1 + sizeof(Lane) + max_varint_size + 2;
inline constexpr std::size_t max_fragment_size = 1144;
static_assert(welcome_size + max_probe_size + max_fragment_header_size + max_fragment_size <=
              PacketProtection::max_payload_size);

/// How far a lane's fragments may run ahead of the oldest one that is missing.
constexpr std::size_t fragment_window(Lane lane) { return lane == Lane::control ? 256 : 2048; }

/// What a queued message is charged beyond its bytes, so that empty ones are bounded too.
inline constexpr std::size_t message_overhead = 64;

inline Error violation(const std::string& what) {
  return {ErrorCode::damaged, "The connection broke on " + what + "."};
}

}  // namespace backstep::transport
