#include "transport/handshake/handshake.hpp"

#include "base/byte_io.hpp"

namespace backstep::handshake {
namespace {

auto context_of(const ClientPart& client) {
  return std::bit_cast<std::array<std::uint8_t, sizeof client>>(client);
}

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
    std::array<std::uint8_t, 96> context{};
    ByteWriter writer{context};
    writer.bytes(bytes_of(label));
    writer.put(client);
    writer.put(server_random);
    return derive_key(key, writer.written());
  };
  return {derive(token_keys.to_server, "backstep 1 to server"),
          derive(token_keys.to_client, "backstep 1 to client")};
}

}  // namespace backstep::handshake
