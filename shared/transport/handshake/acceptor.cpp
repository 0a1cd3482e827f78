#include "transport/handshake/acceptor.hpp"

#include "base/byte_io.hpp"
#include "transport/handshake/handshake.hpp"

namespace backstep {
namespace {

/// A challenge can be answered during its own batch and the next.
constexpr std::int64_t batch_seconds = 5;
constexpr std::uint64_t batch_size = 1 << 18;

constexpr std::size_t serial_size = sizeof(std::uint64_t);

/// A challenge token is good only from the address that it was sent to.
auto context_of(const Address& address) {
  return std::bit_cast<std::array<std::uint8_t, sizeof address>>(address);
}

}  // namespace

Acceptor::Acceptor(Config config, Entropy& entropy)
    : config_(std::move(config)), entropy_(&entropy) {
  prepare_ciphers();
  begin_batch();
}

std::optional<Admission> Acceptor::receive(const Address& from, MutableBytes datagram,
                                           std::int64_t unix_seconds, DatagramSink& sink) {
  const auto is = [&](DatagramKind kind, std::size_t size) {
    return datagram.size() == size && DatagramKind{datagram[0]} == kind;
  };
  retire_old_batches(unix_seconds);
  if (is(DatagramKind::response, handshake::response_size))
    return admit(from, datagram, unix_seconds);
  if (!is(DatagramKind::request, handshake::request_size)) return drop(DropReason::malformed);
  if (const auto refusal = challenge(from, datagram, sink)) return drop(*refusal);
  return std::nullopt;
}

void Acceptor::retire_old_batches(std::int64_t unix_seconds) {
  const std::int64_t age = std::abs(unix_seconds - batch_began_);
  if (age < batch_seconds && current_.issued < batch_size) return;
  begin_batch();
  if (age >= 2 * batch_seconds) previous_.issued = 0;
  batch_began_ = unix_seconds;
}

void Acceptor::begin_batch() {
  std::swap(current_, previous_);
  current_.key = entropy_->draw<Key>();
  current_.first = previous_.first + previous_.issued;
  current_.issued = 0;
  current_.answered.assign(batch_size, false);
}

RoomPass Acceptor::pass_for(RoomId room, PlayerId player) const {
  std::array<std::uint8_t, 32> context{};
  ByteWriter writer{context};
  writer.bytes(bytes_of("backstep pass"));
  writer.put(room);
  writer.put(player);
  const Key proof = derive_key(config_.key, writer.written());
  return ByteReader{proof}.get<RoomPass>();
}

bool Acceptor::is_for_this_server(const DecryptedToken& token, const Redial& redial) const {
  return !config_.check_servers ||
         std::ranges::find_first_of(token.servers, config_.advertised) != token.servers.end() ||
         redial.pass == pass_for(redial.room, token.player);
}

std::optional<DropReason> Acceptor::challenge(const Address& from, Bytes request,
                                              DatagramSink& sink) {
  const auto asked = handshake::read_request(request);
  if (!asked || asked->token.protocol_id != config_.protocol_id) return DropReason::wrong_protocol;
  const auto token = decrypt_token(asked->token, config_.key);
  if (!token) return DropReason::bad_token;
  if (!is_for_this_server(*token, asked->client.redial)) return DropReason::wrong_server;
  if (!decode_ticket(token->user_data)) return DropReason::bad_ticket;

  handshake::Challenge answer{entropy_->draw<handshake::ServerRandom>(), asked->route};
  const std::uint64_t serial = current_.first + current_.issued++;
  handshake::ChallengeClaims claims{
      .player = token->player,
      .expires = asked->token.expires,
      .timeout_seconds = token->timeout / std::chrono::seconds{1},
      .keys = handshake::traffic_keys(token->keys, asked->client, answer.random),
      .user_data = token->user_data,
      .redial = asked->client.redial,
      .game = asked->client.game,
      .trusted_size = token->trusted.size()};
  copy_bytes(token->trusted, claims.trusted);
  ByteWriter writer{answer.token};
  writer.put(serial);
  writer.put(claims);
  encrypt(std::span{answer.token}.subspan(serial_size), context_of(from), serial, current_.key);
  sink.send(from, handshake::write_challenge(answer, token->keys, asked->client));
  return std::nullopt;
}

std::optional<Admission> Acceptor::admit(const Address& from, MutableBytes response,
                                         std::int64_t unix_seconds) {
  const MutableBytes challenge_token = response.subspan(1);
  const auto serial = ByteReader{challenge_token}.get<std::uint64_t>();
  Batch& batch = serial >= current_.first ? current_ : previous_;
  const std::uint64_t index = serial - batch.first;
  if (index >= batch.issued) return drop(DropReason::stale_challenge);

  const MutableBytes box = challenge_token.subspan(serial_size);
  if (!decrypt(box, context_of(from), serial, batch.key)) return drop(DropReason::forged);
  if (batch.answered[index]) return drop(DropReason::replayed);
  batch.answered[index] = true;

  const auto claims = ByteReader{box}.get<handshake::ChallengeClaims>();
  const Bytes trusted = Bytes(claims.trusted).first(static_cast<std::size_t>(claims.trusted_size));
  return Admission{.serial = serial,
                   .address = from,
                   .player = claims.player,
                   .ticket = *decode_ticket(claims.user_data),
                   // The standard's timestamps are unsigned, and "never" is often all ones.
                   .token_expired = claims.expires >= 0 && claims.expires <= unix_seconds,
                   .timeout = std::chrono::seconds{claims.timeout_seconds},
                   .keys = claims.keys,
                   .path_secret = entropy_->draw<Key>(),
                   .trusted = {trusted.begin(), trusted.end()},
                   .redial = claims.redial,
                   .game = claims.game};
}

std::nullopt_t Acceptor::drop(DropReason reason) {
  ++drops_[reason];
  return std::nullopt;
}

}  // namespace backstep
