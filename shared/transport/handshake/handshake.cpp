#include "transport/handshake/handshake.hpp"

#include "base/byte_io.hpp"
#include "base/copy_bytes.hpp"

namespace backstep::handshake {
namespace {

auto context_of(const ClientPart& client) {
  return std::bit_cast<std::array<std::uint8_t, sizeof client>>(client);
}

constexpr std::size_t recall_box_offset = 1 + sizeof(std::uint64_t);

Key recall_key(const KeyPair& keys) { return derive_key(keys.to_client, bytes_of("recall")); }

}  // namespace

std::array<std::uint8_t, request_size> write_request(const Request& request) {
  std::array<std::uint8_t, request_size> datagram{};
  ByteWriter writer{datagram};
  writer.put(DatagramKind::request);
  writer.put(token_version);
  writer.put(request.token);
  writer.put(request.client);
  writer.put(request.route);
  assert(writer.room() == 0);
  return datagram;
}

std::optional<Request> read_request(Bytes datagram) {
  ByteReader reader{datagram.subspan(1)};
  if (!std::ranges::equal(reader.bytes(token_version.size()), token_version)) return std::nullopt;
  return Request{reader.get<EncryptedToken>(), reader.get<ClientPart>(),
                 reader.get<std::uint8_t>()};
}

constexpr std::size_t challenge_box_offset = 1 + sizeof(ServerRandom);

std::array<std::uint8_t, challenge_size> write_challenge(const Challenge& challenge,
                                                         const KeyPair& token_keys,
                                                         const ClientPart& client) {
  std::array<std::uint8_t, challenge_size> datagram{};
  ByteWriter writer{datagram};
  writer.put(DatagramKind::challenge);
  writer.put(challenge);
  encrypt(std::span{datagram}.subspan(challenge_box_offset), context_of(client), challenge.random,
          token_keys.to_client);
  return datagram;
}

std::optional<Challenge> read_challenge(MutableBytes datagram, const KeyPair& token_keys,
                                        const ClientPart& client) {
  if (datagram.size() != challenge_size || DatagramKind{datagram[0]} != DatagramKind::challenge) {
    return std::nullopt;
  }
  const auto nonce = ByteReader{datagram.subspan(1)}.get<ServerRandom>();
  if (!decrypt(datagram.subspan(challenge_box_offset), context_of(client), nonce,
               token_keys.to_client)) {
    return std::nullopt;
  }
  return ByteReader{datagram.subspan(1)}.get<Challenge>();
}

KeyPair traffic_keys(const KeyPair& token_keys, const ClientPart& client,
                     const ServerRandom& server_random) {
  const auto derive = [&](const Key& key, std::string_view label) {
    std::array<std::uint8_t, 128> context{};
    ByteWriter writer{context};
    writer.bytes(bytes_of(label));
    writer.put(client);
    writer.put(server_random);
    return derive_key(key, writer.written());
  };
  return {derive(token_keys.to_server, "backstep to server"),
          derive(token_keys.to_client, "backstep to client")};
}

std::array<std::uint8_t, recall_size> write_recall(const Recall& recall, const KeyPair& keys) {
  std::array<std::uint8_t, recall_size> datagram{};
  ByteWriter writer{datagram};
  writer.put(DatagramKind::recall);
  writer.put(recall.number);
  writer.put(recall.id);
  encrypt(std::span{datagram}.subspan(recall_box_offset), {}, recall.number, recall_key(keys));
  return datagram;
}

std::optional<Recall> read_recall(Bytes datagram, const KeyPair& keys) {
  if (datagram.size() != recall_size || DatagramKind{datagram[0]} != DatagramKind::recall) {
    return std::nullopt;
  }
  const auto number = ByteReader{datagram.subspan(1)}.get<std::uint64_t>();
  std::array<std::uint8_t, recall_size - recall_box_offset> box{};
  copy_bytes(datagram.subspan(recall_box_offset), box);
  if (!decrypt(box, {}, number, recall_key(keys))) return std::nullopt;
  return Recall{number, ByteReader{box}.get<ConnectionId>()};
}

KeyPair keys_after(std::uint64_t recalls, const KeyPair& keys) {
  if (recalls == 0) return keys;
  const auto context = std::bit_cast<std::array<std::uint8_t, sizeof recalls>>(recalls);
  return {derive_key(keys.to_server, context), derive_key(keys.to_client, context)};
}

}  // namespace backstep::handshake
