#pragma once

#include <array>
#include <cstring>
#include <numeric>
#include <optional>
#include <string_view>

#include <backstep/types.hpp>

#include "transport/address.hpp"

namespace backstep {

/// Small enough to cross any IPv6 path, and the usual tunnels, in one piece.
inline constexpr std::size_t max_datagram_size = 1200;

/// Where logic puts the datagrams that it wants sent. The bytes are valid only during the call.
struct DatagramSink {
  virtual ~DatagramSink() = default;
  virtual void send(const Address& to, Bytes datagram) = 0;
};

/// A datagram that has arrived. Whoever hands it out says how long the bytes stay valid.
struct Datagram {
  Address address;
  MutableBytes bytes;
};

/// The first byte of every datagram.
enum class DatagramKind : std::uint8_t {
  request = 0,
  challenge = 1,
  response = 2,
  recall = 3,           ///< Replaces a connection whose server end has been lost.
  unreliable = 4,       ///< One payload of the caller's.
  frames = 5,           ///< The connection's own traffic, and reliable messages.
  wide_unreliable = 6,  ///< The wide kinds carry their whole sequence number.
  wide_frames = 7,
};

/// Whether a datagram with this first byte belongs to a connection, rather than to a handshake.
constexpr bool is_connection_kind(std::uint8_t first_byte) { return first_byte >> 2 == 1; }

/// The server's name for a connection. The low bits are the number of the worker that owns it.
enum class ConnectionId : std::uint32_t {};

inline constexpr std::uint32_t worker_bits = 10;
inline constexpr std::uint32_t worker_numbers = 1U << worker_bits;

/// Where a client's datagrams carry the id, which is little-endian.
inline constexpr std::size_t connection_id_offset = 1;

/// Only the low 22 bits of `serial` are used.
constexpr ConnectionId make_connection_id(std::uint32_t worker, std::uint32_t serial) {
  return ConnectionId{serial << worker_bits | worker};
}

constexpr std::uint32_t worker_of(ConnectionId id) { return std::uint32_t(id) % worker_numbers; }
constexpr std::uint32_t serial_of(ConnectionId id) { return std::uint32_t(id) >> worker_bits; }

/// The connection that a client's datagram claims to belong to. Datagrams without one, garbage
/// included, are for the Acceptor.
inline std::optional<ConnectionId> peek_connection_id(Bytes datagram) {
  ConnectionId id{};
  if (datagram.size() < connection_id_offset + sizeof id || !is_connection_kind(datagram[0])) {
    return std::nullopt;
  }
  std::memcpy(&id, &datagram[connection_id_offset], sizeof id);
  return id;
}

/// Why a datagram was ignored.
enum class DropReason : std::uint8_t {
  malformed,           ///< No datagram of ours has this kind and size.
  forged,              ///< It fails authentication: altered, cut short, or under another key.
  replayed,            ///< It has been seen before, or is too old to tell.
  unknown_connection,  ///< Its connection does not exist, or has closed.
  wrong_protocol,      ///< A request for another token version or protocol id.
  bad_token,           ///< A request whose token was altered, or minted with another key.
  wrong_server,        ///< A request whose token does not list this server.
  bad_ticket,          ///< A request whose token's user data is not a Ticket.
  stale_challenge,     ///< A response to a challenge that has lapsed.
  violation,           ///< Authentic, but against the protocol.
  rate_limited,        ///< Past a limit of the server's.
};

inline constexpr std::size_t drop_reason_count = std::size_t(DropReason::rate_limited) + 1;

/// The enumerator's name, for logs and metrics.
constexpr std::string_view to_string(DropReason reason) {
  constexpr std::array<std::string_view, drop_reason_count> names{
      "malformed",       "forged",    "replayed",     "unknown_connection",
      "wrong_protocol",  "bad_token", "wrong_server", "bad_ticket",
      "stale_challenge", "violation", "rate_limited"};
  return names[std::size_t(reason)];
}

/// How many datagrams were ignored, by reason.
struct DropCounts {
  std::array<std::uint64_t, drop_reason_count> counts{};

  std::uint64_t& operator[](DropReason reason) { return counts[std::size_t(reason)]; }
  std::uint64_t operator[](DropReason reason) const { return counts[std::size_t(reason)]; }
  [[nodiscard]] std::uint64_t total() const { return std::reduce(counts.begin(), counts.end()); }

  DropCounts& operator+=(const DropCounts& other) {
    for (std::size_t i = 0; i < counts.size(); ++i) counts[i] += other.counts[i];
    return *this;
  }
};

}  // namespace backstep
