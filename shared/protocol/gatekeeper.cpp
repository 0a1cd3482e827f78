#include "protocol/gatekeeper.hpp"

#include "protocol/byte_io.hpp"
#include "protocol/handshake.hpp"

namespace backstep {
namespace {

/// A challenge can be answered during its own batch and the next.
constexpr std::int64_t batch_seconds = 5;
constexpr std::uint64_t batch_size = 1 << 18;

/// The inside of a voucher's box.
struct Vouched {
  PlayerId player{};
  std::int64_t expires = 0;
  std::int64_t timeout_seconds = 0;
  KeyPair keys;
  UserData user_data{};
};

constexpr std::size_t serial_size = sizeof(std::uint64_t);
static_assert(serial_size + sizeof(Vouched) + tag_size == sizeof(handshake::Voucher));

/// A voucher is good only from the address that it was sent to.
auto context_of(const Address& address) {
  return std::bit_cast<std::array<std::uint8_t, sizeof address>>(address);
}

}  // namespace

Gatekeeper::Gatekeeper(Config config, Entropy& entropy)
    : config_(std::move(config)), entropy_(&entropy) {
  prepare_ciphers();
  begin_batch();
}

std::optional<Admission> Gatekeeper::receive(const Address& from, MutableBytes datagram,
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

void Gatekeeper::retire_old_batches(std::int64_t unix_seconds) {
  const std::int64_t age = std::abs(unix_seconds - batch_began_);
  if (age < batch_seconds && current_.issued < batch_size) return;
  begin_batch();
  if (age >= 2 * batch_seconds) previous_.issued = 0;
  batch_began_ = unix_seconds;
}

void Gatekeeper::begin_batch() {
  std::swap(current_, previous_);
  current_.key = entropy_->draw<Key>();
  current_.first = previous_.first + previous_.issued;
  current_.issued = 0;
  current_.answered.assign(batch_size, false);
}

std::optional<DropReason> Gatekeeper::challenge(const Address& from, Bytes request,
                                                DatagramSink& sink) {
  const auto asked = handshake::read_request(request);
  if (!asked || asked->token.protocol_id != config_.protocol_id) return DropReason::wrong_protocol;
  const auto token = open_token(asked->token, config_.key);
  if (!token) return DropReason::bad_token;
  if (config_.check_servers &&
      std::ranges::find_first_of(token->servers, config_.advertised) == token->servers.end()) {
    return DropReason::wrong_server;
  }
  if (!decode_ticket(token->user_data)) return DropReason::bad_ticket;

  handshake::Challenge answer{entropy_->draw<handshake::ServerRandom>(), asked->route};
  const std::uint64_t serial = current_.first + current_.issued++;
  transport::Writer voucher{answer.voucher};
  voucher.put(serial);
  voucher.put(Vouched{token->player, asked->token.expires, token->timeout / std::chrono::seconds{1},
                      handshake::traffic_keys(token->keys, asked->random, answer.random),
                      token->user_data});
  seal_box(std::span{answer.voucher}.subspan(serial_size), context_of(from), serial, current_.key);
  sink.send(from, handshake::write_challenge(answer, token->keys, asked->random));
  return std::nullopt;
}

std::optional<Admission> Gatekeeper::admit(const Address& from, MutableBytes response,
                                           std::int64_t unix_seconds) {
  const MutableBytes voucher = response.subspan(1);
  const auto serial = transport::Reader{voucher}.get<std::uint64_t>();
  Batch& batch = serial >= current_.first ? current_ : previous_;
  const std::uint64_t index = serial - batch.first;
  if (index >= batch.issued) return drop(DropReason::stale_challenge);

  const MutableBytes box = voucher.subspan(serial_size);
  if (!open_box(box, context_of(from), serial, batch.key)) return drop(DropReason::forged);
  if (batch.answered[index]) return drop(DropReason::replayed);
  batch.answered[index] = true;

  const auto vouched = transport::Reader{box}.get<Vouched>();
  return Admission{.address = from,
                   .player = vouched.player,
                   .ticket = *decode_ticket(vouched.user_data),
                   // The standard's timestamps are unsigned, and "never" is often all ones.
                   .token_expired = vouched.expires >= 0 && vouched.expires <= unix_seconds,
                   .timeout = std::chrono::seconds{vouched.timeout_seconds},
                   .keys = vouched.keys,
                   .path_secret = entropy_->draw<Key>()};
}

std::nullopt_t Gatekeeper::drop(DropReason reason) {
  ++drops_[reason];
  return std::nullopt;
}

}  // namespace backstep
