#include "transport/handshake/dialer.hpp"

#include <algorithm>

namespace backstep {
namespace {

/// How long a response may go unanswered before its challenge is taken to be stale. It doubles
/// with each try, for the sake of very long round trips.
constexpr Duration first_patience = std::chrono::seconds{1};
constexpr Duration max_patience = std::chrono::seconds{4};

constexpr std::size_t max_servers = 256;
constexpr std::size_t servers_per_round = 4;

}  // namespace

Dialer::Dialer(Token token, std::vector<Address> servers, Entropy& entropy, Instant now,
               Redial redial, GameTag game)
    : token_(std::move(token)),
      servers_(std::move(servers)),
      entropy_(&entropy),
      part_{entropy.draw<decltype(part_.random)>(), redial, game},
      patience_(first_patience),
      next_send_(now) {
  prepare_ciphers();
  servers_.resize(std::min(servers_.size(), max_servers));
}

void Dialer::flush(Instant now, DatagramSink& sink) {
  if (now < next_send_) return;
  next_send_ = now + handshake::retry_interval;

  if (attempt_ && now >= attempt_->abandon_at) {
    attempt_.reset();
    entropy_->fill(part_.random);
    patience_ = std::min(2 * patience_, max_patience);
  }
  if (attempt_) {
    sink.send(attempt_->connection.address(), attempt_->response);
  } else {
    send_requests(sink);
  }
}

void Dialer::send_requests(DatagramSink& sink) {
  for (std::size_t i = 0; i < std::min(servers_.size(), servers_per_round); ++i) {
    const auto route = static_cast<std::uint8_t>(next_server_++ % servers_.size());
    sink.send(servers_[route], handshake::write_request({token_.encrypted, part_, route}));
  }
}

std::optional<Connection> Dialer::receive(const Address& from, MutableBytes datagram, Instant now) {
  if (!attempt_) {
    take_challenge(datagram, now);
    return std::nullopt;
  }
  if (std::optional<Connection> recalled = attempt_->connection.follow_recall(datagram, now)) {
    attempt_->connection = *std::move(recalled);
  } else {
    attempt_->connection.receive(from, datagram, now);
  }
  if (!attempt_->connection.established_) return std::nullopt;

  std::optional<Connection> connection{std::move(attempt_->connection)};
  attempt_.reset();
  servers_.clear();
  next_send_ = never;
  return connection;
}

void Dialer::take_challenge(MutableBytes datagram, Instant now) {
  const auto challenge = handshake::read_challenge(datagram, token_.keys, part_);
  if (!challenge || challenge->route >= servers_.size()) return;

  Buffer response(handshake::response_size, static_cast<std::uint8_t>(DatagramKind::response));
  std::ranges::copy(challenge->token, response.begin() + 1);
  const KeyPair keys = handshake::traffic_keys(token_.keys, part_, challenge->random);
  attempt_ = Attempt{
      std::move(response),
      Connection{transport::Side::client, servers_[challenge->route], keys, token_.timeout, now},
      now + patience_};
  is_answered_ = true;
  next_send_ = now;
}

}  // namespace backstep
