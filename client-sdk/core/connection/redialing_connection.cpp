#include "client-sdk/core/connection/redialing_connection.hpp"

#include <algorithm>

#include "client-sdk/core/connection/datagram_copy.hpp"
#include "protocol/messages.hpp"

namespace backstep {
namespace {

/// A live server is heard a dozen times in this long.
constexpr Duration suspicious_silence = std::chrono::seconds{1};

constexpr Duration longest_counted_gap = std::chrono::milliseconds{250};

/// How long a fallback has to answer, in the first round of them; and then to find the room.
constexpr Duration detour_patience = std::chrono::milliseconds{500};
constexpr Duration answered_detour_patience = std::chrono::seconds{3};

/// How long a path has to get an answer. It doubles, for the sake of very long round trips.
constexpr Duration first_path_patience = std::chrono::seconds{2};
constexpr Duration max_path_patience = std::chrono::seconds{8};

/// Whether a server says no for a cause that another may not have: it is full, say, or draining.
bool is_this_servers_own(const CloseReason& reason) {
  using enum ErrorCode;
  const ErrorCode code = reason.error.code;
  return (reason.kind == CloseReason::Kind::orderly ||
          reason.kind == CloseReason::Kind::rejected) &&
         (code == room_full || code == refused || code == timed_out || code == closed);
}

}  // namespace

RedialingConnection::RedialingConnection(Destination destination, GameTag game,
                                         const PlayOptions& options, Entropy& entropy,
                                         DatagramSink& sink, Instant now)
    : destination_(std::make_unique<Destination>(std::move(destination))),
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
  home_ = destination_->servers[server_];
  redial_ = {};
  dial(now);
}

bool RedialingConnection::move_on(Instant now) {
  if (server_ + 1 == destination_->servers.size()) return false;
  drop_connection();
  ++server_;
  begin_attempt(now);
  return true;
}

Dialer RedialingConnection::make_dialer(const ServerAddresses& server, Instant now) const {
  return {destination_->token, server, *entropy_, now, redial_, game_};
}

void RedialingConnection::dial(Instant now) {
  dialer_ = std::make_unique<Dialer>(make_dialer(home_, now));
  path_tried_since_ = now;
  path_patience_ = first_path_patience;
}

void RedialingConnection::check_path(Instant now) {
  const bool is_responding =
      dialer_->is_responding() || (detour_ && detour_->dialer.is_responding());
  if (is_responding || now - path_tried_since_ < path_patience_) return;
  suspects_path_ = true;
  path_tried_since_ = now;
  path_patience_ = std::min(2 * path_patience_, max_path_patience);
}

void RedialingConnection::readdress(ServerAddresses server, Instant now) {
  ServerAddresses& named = destination_->servers.front();
  if (std::ranges::is_permutation(server, named)) return;
  if (redial_) {
    // The name may lead to another server by now, which is not to turn the client away.
    if (named != home_) std::erase(fallbacks_, named);
    if (std::ranges::count(fallbacks_, server) == 0 && server != home_)
      fallbacks_.push_back(server);
  } else if (home_ == named) {
    home_ = server;
    if (dialer_) dial(now);
  }
  named = std::move(server);
}

RedialingConnection::Arrival RedialingConnection::receive(const Address& from,
                                                          MutableBytes datagram, Instant now) {
  if (dialer_) {
    if (auto made = dialer_->receive(from, DatagramCopy(datagram).bytes(), now))
      return take_up(*std::move(made));
    if (auto made = detour_ ? detour_->dialer.receive(from, DatagramCopy(datagram).bytes(), now)
                            : std::nullopt)
      return end_detour(*std::move(made), now);
  }
  if (!connection_) return {};
  const Received received = connection_->receive(from, datagram, now);
  if (received.dropped) {
    if (auto recalled = connection_->follow_recall(datagram, now))
      return take_up(*std::move(recalled));
    ++dropped_;
    return {};
  }
  if (dialer_) stop_dialing();
  if (welcomed_) give_up_at_ = never;
  return {.packet = received.unreliable};
}

RedialingConnection::Arrival RedialingConnection::take_up(Connection connection) {
  drop_connection();
  connection_ = std::move(connection);
  stop_dialing();
  return {.connected = true};
}

void RedialingConnection::stop_dialing() {
  dialer_.reset();
  detour_.reset();
  detours_ = 0;
}

void RedialingConnection::set_home(ServerAddresses server) {
  if (server.empty() || server == home_) return;
  // Until the new one names its own, the old one is the last resort.
  std::erase(fallbacks_, server);
  std::erase(fallbacks_, home_);
  fallbacks_.resize(std::min(fallbacks_.size(), max_fallbacks));
  fallbacks_.push_back(std::exchange(home_, std::move(server)));
}

void RedialingConnection::move_to(ServerAddresses server, Connection connection) {
  set_home(std::move(server));
  take_up(std::move(connection));
  note_welcome(redial_);
}

void RedialingConnection::take_detours(Instant now) {
  if (detour_) {
    const auto round =
        static_cast<std::int64_t>(1 + (detours_ - 1) / std::max<std::size_t>(fallbacks_.size(), 1));
    const Duration patience =
        detour_->dialer.is_answered() ? answered_detour_patience : detour_patience * round;
    if (now - detour_->began >= patience) detour_.reset();
  }
  if (!detour_ && !fallbacks_.empty() && now >= next_detour_at_) {
    const ServerAddresses& server = fallbacks_[detours_++ % fallbacks_.size()];
    detour_ = std::make_unique<Detour>(Detour{server, make_dialer(server, now), now});
  }
  if (detour_) detour_->dialer.flush(now, *sink_);
}

RedialingConnection::Arrival RedialingConnection::end_detour(Connection connection, Instant now) {
  const std::optional<CloseReason>& closed = connection.closed();
  if (!closed) {
    set_home(std::move(detour_->server));
    return take_up(std::move(connection));
  }
  // Only the room's own server can turn the client away for good.
  const Referral* const referral = closed->referral.get();
  if (referral != nullptr && !referral->server.empty() && referral->server != home_) {
    *detour_ = {referral->server, make_dialer(referral->server, now), now};
  } else {
    detour_.reset();
    next_detour_at_ = now + detour_patience;
  }
  return {};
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
      if (!recover_from(CloseReason(*reason), now)) return;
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
  if (redial_) take_detours(now);
  check_path(now);
}

bool RedialingConnection::recover_from(const CloseReason& reason, Instant now) {
  drop_connection();
  if (const Referral* const referral = reason.referral.get()) {
    follow(*referral);
    return true;
  }
  if (reason.kind == CloseReason::Kind::interrupted) return true;
  if (!redial_ && is_this_servers_own(reason)) {
    last_refusal_ = reason;
    if (move_on(now)) return true;
  }
  close(reason, now);
  return false;
}

void RedialingConnection::follow(const Referral& referral) {
  drop_connection();
  stop_dialing();
  set_home(referral.server);
  redial_.room = referral.room;
  redial_.pass = referral.pass;
}

Error RedialingConnection::give_up() const {
  const bool knows_its_server = redial_ || redial_.pass != RoomPass{};
  std::string where;
  for (const ServerAddresses& server :
       knows_its_server ? std::vector<ServerAddresses>(1, home_) : destination_->servers) {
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
  stop_dialing();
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
