#include "client-sdk/core/connection/redialing_connection.hpp"

#include <algorithm>

#include "base/copy_bytes.hpp"

namespace backstep {
namespace {

/// A live server is heard a dozen times in this long.
constexpr Duration suspicious_silence = std::chrono::seconds{1};

constexpr Duration longest_counted_gap = std::chrono::milliseconds{250};

/// Whether a server says no for a cause that another may not have: it is full, say, or draining.
bool is_this_servers_own(const CloseReason& reason) {
  using enum ErrorCode;
  const ErrorCode code = reason.error.code;
  return reason.kind != CloseReason::Kind::interrupted &&
         (code == room_full || code == refused || code == timed_out || code == closed);
}

}  // namespace

RedialingConnection::RedialingConnection(Destination destination, GameTag game,
                                         const PlayOptions& options, Entropy& entropy,
                                         DatagramSink& sink, Instant now)
    : destination_(std::make_unique<const Destination>(std::move(destination))),
      connect_timeout_(options.connect_timeout),
      reconnect_timeout_(options.reconnect_timeout),
      entropy_(&entropy),
      sink_(&sink),
      game_(game),
      last_flush_(now) {
  begin_attempt(now);
}

void RedialingConnection::begin_attempt(Instant now) {
  const bool is_last = server_ + 1 == destination_->servers.size();
  give_up_at_ =
      now + (is_last ? connect_timeout_ : std::min(connect_timeout_, destination_->token.timeout));
  dial(now);
}

bool RedialingConnection::move_on(Instant now) {
  if (server_ + 1 == destination_->servers.size()) return false;
  drop_connection();
  ++server_;
  begin_attempt(now);
  return true;
}

void RedialingConnection::dial(Instant now) {
  dialer_ = std::make_unique<Dialer>(destination_->token, destination_->servers[server_], *entropy_,
                                     now, redial_, game_);
}

RedialingConnection::Arrival RedialingConnection::receive(const Address& from,
                                                          MutableBytes datagram, Instant now) {
  if (dialer_ && datagram.size() <= max_datagram_size) {
    // It gets a copy, as a failed decryption spoils the bytes for the old connection.
    std::array<std::uint8_t, max_datagram_size> copy;
    copy_bytes(datagram, copy);
    if (auto made = dialer_->receive(from, MutableBytes(copy).first(datagram.size()), now)) {
      return take_up(*std::move(made));
    }
  }
  if (!connection_) return {};
  const Received received = connection_->receive(from, datagram, now);
  if (received.dropped) {
    if (auto recalled = connection_->follow_recall(datagram, now))
      return take_up(*std::move(recalled));
    ++dropped_;
    return {};
  }
  dialer_.reset();
  if (welcomed_) give_up_at_ = never;
  return {.packet = received.unreliable};
}

RedialingConnection::Arrival RedialingConnection::take_up(Connection connection) {
  drop_connection();
  connection_ = std::move(connection);
  dialer_.reset();
  return {.connected = true};
}

void RedialingConnection::note_welcome(const Redial& redial) {
  welcomed_ = true;
  redial_ = redial;
  give_up_at_ = never;
}

void RedialingConnection::flush(Instant now) {
  if (closed_) return;
  // While the game was busy elsewhere, the server had no chance to answer.
  const Duration gap = now - std::exchange(last_flush_, now);
  if (gap > longest_counted_gap && give_up_at_ != never) give_up_at_ += gap - longest_counted_gap;
  if (connection_) {
    connection_->flush(now, *sink_);
    if (const std::optional<CloseReason>& reason = connection_->closed()) {
      const bool is_turned_away = !redial_ && is_this_servers_own(*reason);
      if (is_turned_away) last_refusal_ = *reason;
      if (is_turned_away && move_on(now)) return dialer_->flush(now, *sink_);
      if (reason->kind != CloseReason::Kind::interrupted) return close(*reason, now);
      drop_connection();
    } else if (now - connection_->last_heard() < suspicious_silence) {
      return;
    }
  }
  if (!dialer_) dial(now);
  if (give_up_at_ == never) give_up_at_ = now + reconnect_timeout_;
  if (now >= give_up_at_ && (redial_ || !move_on(now))) {
    return close(last_refusal_ && !redial_ ? *last_refusal_ : CloseReason::rejected(give_up()),
                 now);
  }
  dialer_->flush(now, *sink_);
}

Error RedialingConnection::give_up() const {
  std::string where;
  const std::span servers = destination_->servers;
  for (const Destination::Server& server : redial_ ? servers.subspan(server_, 1) : servers) {
    for (const Address& address : server) {
      where += where.empty() ? "" : " or ";
      where += address == transport_end ? "the other end of the transport" : to_string(address);
    }
  }
  if (redial_) {
    return {ErrorCode::timed_out, "lost the server at " + where + ", and it has not come back"};
  }
  return {ErrorCode::unreachable,
          "no answer from " + where +
              ": check that a server is listening there, that UDP gets through, and that the token "
              "is for its key, protocol id and address"};
}

void RedialingConnection::close(CloseReason reason, Instant now) {
  if (closed_) return;
  if (connection_ && !connection_->closed()) {
    connection_->close(CloseReason::orderly(reason.error.message), now, *sink_);
  }
  drop_connection();
  dialer_.reset();
  closed_ = std::move(reason);
}

void RedialingConnection::drop_connection() {
  past_traffic_ = traffic();
  connection_.reset();
  welcomed_ = false;
}

Traffic RedialingConnection::traffic() const {
  const Traffic current = connection_ ? connection_->traffic() : Traffic{};
  return {past_traffic_.datagrams_sent + current.datagrams_sent,
          past_traffic_.bytes_sent + current.bytes_sent,
          past_traffic_.datagrams_received + current.datagrams_received,
          past_traffic_.bytes_received + current.bytes_received};
}

}  // namespace backstep
