#include "transport/connection/packet_protection.hpp"

#include "base/byte_io.hpp"

namespace backstep::transport {
namespace {

constexpr std::uint8_t frames_bit = 1;
constexpr std::uint8_t wide_bit = 2;

/// Half of what 16 bits can tell apart from the past.
constexpr std::uint64_t max_narrow_lead = 1 << 14;

constexpr std::size_t header_size(bool has_id, bool wide) {
  return 1 + (has_id ? sizeof(ConnectionId) : 0) +
         (wide ? sizeof(std::uint64_t) : sizeof(std::uint16_t));
}

}  // namespace

PacketProtection::PacketProtection(Side side, const KeyPair& keys)
    : send_key_(side == Side::client ? keys.to_server : keys.to_client),
      receive_key_(side == Side::client ? keys.to_client : keys.to_server),
      side_(side) {}

bool PacketProtection::must_widen() const {
  return next_sequence_ - peer_expects_ >= max_narrow_lead;
}

std::size_t PacketProtection::datagram_size(std::size_t payload_size) const {
  return header_size(side_ == Side::client, must_widen()) + payload_size + tag_size;
}

Bytes PacketProtection::protect(Draft& draft, std::size_t size, DatagramKind kind,
                                ConnectionId id) {
  const bool wide = must_widen();
  const std::size_t start = max_header_size - header_size(side_ == Side::client, wide);
  ByteWriter writer{std::span{draft.bytes}.subspan(start)};
  writer.put(static_cast<std::uint8_t>(static_cast<std::uint8_t>(kind) | (wide ? wide_bit : 0)));
  if (side_ == Side::client) writer.put(id);
  if (wide) {
    writer.put(next_sequence_);
  } else {
    writer.put(static_cast<std::uint16_t>(next_sequence_));
  }
  const Bytes header = writer.written();
  encrypt(writer.skip(size + tag_size), header, next_sequence_++, send_key_);
  return writer.written();
}

PacketProtection::Unprotected PacketProtection::unprotect(MutableBytes datagram) {
  if (datagram.empty() || datagram.size() > max_datagram_size || !is_connection_kind(datagram[0])) {
    return {DropReason::malformed};
  }
  const bool wide = datagram[0] & wide_bit;
  const std::size_t box_offset = header_size(side_ == Side::server, wide);
  if (datagram.size() < box_offset + tag_size) return {DropReason::malformed};

  const Bytes header = datagram.first(box_offset);
  const std::uint64_t sequence =
      wide ? ByteReader{header.last<8>()}.get<std::uint64_t>()
           : window_.expand(ByteReader{header.last<2>()}.get<std::uint16_t>());
  if (sequence >> 56 != 0) return {DropReason::malformed};
  if (!window_.is_fresh(sequence)) return {DropReason::replayed};
  const MutableBytes box = datagram.subspan(box_offset);
  if (!decrypt(box, header, sequence, receive_key_)) return {DropReason::forged};

  const bool is_newest = sequence >= window_.next();
  window_.record(sequence);
  return {.has_frames = (datagram[0] & frames_bit) != 0,
          .is_newest = is_newest,
          .sequence = sequence,
          .payload = box.first(box.size() - tag_size)};
}

bool PacketProtection::on_peer_expects(std::uint64_t sequence) {
  if (sequence > next_sequence_) return false;
  peer_expects_ = std::max(peer_expects_, sequence);
  return true;
}

}  // namespace backstep::transport
