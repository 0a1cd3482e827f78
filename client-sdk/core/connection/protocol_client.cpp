#include "client-sdk/core/connection/protocol_client.hpp"

#include "base/overloaded.hpp"
#include "client-sdk/core/connection/datagram_copy.hpp"

namespace backstep {
namespace {

constexpr std::size_t max_posted_bytes = 256 << 10;

/// Enough copies of each tick that all are lost about once in ten thousand times, or less.
std::uint32_t copies_for(double loss) {
  return std::min(3 + static_cast<std::uint32_t>(loss * 20), ClientHeader::Status::max_copies);
}

CloseReason closing_after(const MatchEnd& end) {
  if (end.reason == EndReason::game_failed) return CloseReason::rejected(game_failed_on_server());
  return CloseReason::orderly("the server has closed the room");
}

}  // namespace

ProtocolClient::ProtocolClient(Destination destination, Parts parts, Entropy& entropy,
                               DatagramSink& sink, Instant now)
    : parts_(parts),
      connection_(std::move(destination), tag_of(parts.game.identity()), parts.options, entropy,
                  sink, now) {}

void ProtocolClient::close(CloseReason reason, Instant now) {
  // The room may be there by now, and would keep the seats waiting.
  if (Connection* const second = standby_ ? standby_->connection() : nullptr)
    second->close(CloseReason::orderly(reason.error.message), now, connection_.sink());
  standby_.reset();
  connection_.close(std::move(reason), now);
}

// Receiving

void ProtocolClient::receive(const Address& from, MutableBytes datagram, Instant now) {
  if (standby_ && receive_on_standby(from, datagram, now)) return receive_messages(now);
  const RedialingConnection::Arrival arrival = connection_.receive(from, datagram, now);
  if (arrival.connected) say_hello();
  if (!arrival.packet.empty())
    receive_packet(arrival.packet, link_, welcome_ ? welcome_->generation : 0);
  receive_messages(now);
}

void ProtocolClient::say_hello() {
  if (welcome_) ++reconnects_;
  stage_ = Stage::awaiting_welcome;
  link_ = {};
  schedules_ = 0;
  parts_.clock.reset();
  parts_.reporter.forget(true);
  snapshot_.reset();
  standby_.reset();
  rematch_sent_ = false;
  parts_.outbox.repost();
  post(make_hello());
}

message::Hello ProtocolClient::make_hello() const {
  return {.game = parts_.game.identity(), .profile = parts_.options.profile, .progress = progress_};
}

bool ProtocolClient::post(const Message& message) {
  return connection_.current()->send(Lane::control, encode(message));
}

void ProtocolClient::receive_packet(Bytes packet, LinkEstimate& link, std::uint32_t generation) {
  BitReader in(packet);
  const ServerHeader header = read_server_header(in);
  if (!in.ok()) return;
  if (header.echo) link.on_echo(*header.echo);
  if (header.echo && header.echo->round_trip) parts_.members.note(*header.echo->round_trip);
  if (stage_ == Stage::awaiting_welcome || !same_generation(header.generation, generation)) {
    return;
  }
  // During a move, the windows must not build on what only the old server has.
  const bool is_leaving = standby_ && &link == &link_;
  if (InputSender* const inputs = current_inputs();
      inputs != nullptr && header.input_received && !is_leaving) {
    inputs->acknowledge(*header.input_received);
  }
  stream_.receive(header.offset, in.read_rest());
}

void ProtocolClient::receive_messages(Instant now) {
  const auto dispatch =
      Overloaded{[&](message::Welcome& welcome) { handle(std::move(welcome)); },
                 [&](message::Snapshot& snapshot) { snapshot_ = std::move(snapshot); },
                 [&](message::Schedule& schedule) { handle(schedule); },
                 [&](message::Move& move) { stand_by(std::move(move.server), now); },
                 [&](message::Fallbacks& it) { connection_.set_fallbacks(std::move(it.servers)); },
                 [&](message::StateRequest& request) { parts_.reporter.on_request(request); },
                 [&](message::Presence& change) { parts_.members.apply(std::move(change)); },
                 [&](message::Delivery& delivery) { parts_.inbox.take(std::move(delivery)); },
                 [&](message::MailReceipt& receipt) { parts_.outbox.acknowledge(receipt, now); },
                 [&](MatchEnd& end) { end_ = std::move(end); },
                 [&](message::Outcome& outcome) {
                   outcome_ = std::move(outcome);
                   close(closing_after(outcome_->end), now);
                 },
                 [](auto& /*the others are not for this connection*/) {}};

  while (connection_.current() != nullptr) {
    const std::optional<Buffer> bytes = connection_.current()->next_message();
    if (!bytes) return;
    std::optional<Message> message = decode_message(*bytes);
    if (!message) {
      return close(CloseReason::rejected({ErrorCode::damaged, "the server sent a damaged message"}),
                   now);
    }
    std::visit(dispatch, *message);
  }
}

void ProtocolClient::handle(message::Welcome welcome) {
  const bool same_match = welcome_ && welcome_->match == welcome.match;
  seats_continued_ &= same_match && welcome_->epoch == welcome.epoch && welcome.seats_kept;
  if (!same_match) wants_rematch_ = rematch_sent_ = clock_has_run_ = false;
  end_.reset();
  standby_.reset();
  snapshot_shift_ = 0;
  parts_.clock.set_schedule({});
  stream_.restart(welcome.stream_offset);
  parts_.reporter.forget(false);
  connection_.note_welcome(
      {welcome.room, std::uint64_t(welcome.match), welcome.login, welcome.pass});
  welcome_ = std::move(welcome);
  stage_ = Stage::welcomed;
}

void ProtocolClient::handle(const message::Schedule& schedule) {
  parts_.clock.set_schedule(schedule);
  ++schedules_;
  rescheduled_ = true;
  clock_has_run_ |= schedule.running;
}

// Moving

void ProtocolClient::stand_by(ServerAddresses server, Instant now) {
  if (stage_ == Stage::awaiting_welcome) return;
  Dialer dialer = connection_.make_dialer(server, now);
  standby_ = std::make_unique<Standby>(std::move(server), std::move(dialer), now);
  if (InputSender* const inputs = parts_.local.inputs()) inputs->forget_acknowledgements();
}

bool ProtocolClient::receive_on_standby(const Address& from, Bytes datagram, Instant now) {
  DatagramCopy copy(datagram);
  const std::optional<Bytes> packet = standby_->receive(from, copy.bytes(), now);
  if (!packet) return false;
  if (!packet->empty()) receive_packet(*packet, standby_->link(), Standby::generation);

  Connection& connection = *standby_->connection();
  while (const std::optional<Buffer> bytes = connection.next_message()) {
    std::optional<Message> message = decode_message(*bytes);
    if (!message) continue;
    if (auto* const fallbacks = std::get_if<message::Fallbacks>(&*message))
      connection_.set_fallbacks(std::move(fallbacks->servers));
    if (const auto* const handover = std::get_if<message::Handover>(&*message)) {
      hand_over(*handover);
      return true;
    }
  }
  if (connection.closed() && connection.closed()->referral) {
    // The room is there, but the client has to begin afresh.
    Referral referral = *connection.closed()->referral;
    if (referral.server.empty()) referral.server = standby_->server();
    connection_.follow(referral);
    standby_.reset();
  }
  return true;
}

void ProtocolClient::flush_standby(Instant now) {
  if (standby_->has_failed(now)) return standby_.reset();
  if (stage_ == Stage::following && standby_->take_hello_due()) {
    message::Hello hello = make_hello();
    hello.standby = true;
    standby_->connection()->send(Lane::control, encode(std::move(hello)));
  }
  if (connection_.current() != nullptr && standby_->take_readiness()) post(message::StandingBy{});
  standby_->flush(now, connection_.sink());
}

void ProtocolClient::hand_over(const message::Handover& handover) {
  connection_.move_to(standby_->server(), std::move(*standby_->connection()));
  link_ = std::move(standby_->link());
  standby_.reset();
  if (!parts_.clock.carry_over(handover.schedule)) {
    parts_.clock.reset();
    handle(handover.schedule);
  }
  welcome_->generation = schedules_ = Standby::generation;
  snapshot_.reset();
  snapshot_shift_ = handover.stream_shift;
  parts_.reporter.forget(true);
  parts_.local.repost_commands();
  parts_.outbox.repost();
}

// What the game side takes

void ProtocolClient::accept_welcome() {
  parts_.local.take(welcome_->player, welcome_->seats, std::exchange(seats_continued_, true));
  ready_due_ = true;
  stage_ = welcome_->snapshot_follows ? Stage::awaiting_snapshot : Stage::following;
}

bool ProtocolClient::take_schedule() {
  if (!std::exchange(rescheduled_, false)) return false;
  if (InputSender* const inputs = parts_.local.inputs()) inputs->restart(parts_.clock.first_tick());
  return true;
}

std::optional<message::Snapshot> ProtocolClient::take_snapshot() {
  // The lanes do not wait for each other, so a snapshot may overtake its Welcome. It then lies in
  // another match, or past what has arrived of this one.
  if (!snapshot_ || stage_ < Stage::awaiting_snapshot || snapshot_->match != welcome_->match ||
      snapshot_->epoch != welcome_->epoch ||
      snapshot_->stream_offset + snapshot_shift_ > stream_.received()) {
    return std::nullopt;
  }
  snapshot_->stream_offset += snapshot_shift_;
  if (snapshot_->stream_offset < stream_.begin()) snapshot_.reset();
  return std::exchange(snapshot_, std::nullopt);
}

// Sending

void ProtocolClient::flush(Instant now) {
  if (standby_) flush_standby(now);
  if (connection_.current() != nullptr) {
    send_messages(now);
    send_packet(now);
  }
  connection_.flush(now);
  if (connection_.closed()) standby_.reset();
}

void ProtocolClient::send_messages(Instant now) {
  if (stage_ == Stage::awaiting_welcome) return;
  parts_.outbox.flush(*connection_.current());
  if (stage_ == Stage::welcomed) return;
  parts_.reporter.flush(*connection_.current(), now);
  parts_.local.post_commands([this](message::Command command) {
    command.generation = welcome_->generation;
    // The rest wait their turn, and leave room for messages that cannot.
    return connection_.current()->unacknowledged_bytes(Lane::control) < max_posted_bytes &&
           post(std::move(command));
  });
  if (stage_ != Stage::following) return;
  if (ready_due_ && link_.known()) {
    ready_due_ = false;
    post(message::Ready{welcome_->generation});
  }
  // A spectator stays for whatever the players do next.
  if (!rematch_sent_ && (wants_rematch_ || parts_.local.seats().empty()) && has_finished()) {
    rematch_sent_ = true;
    post(message::Rematch{});
  }
}

InputSender* ProtocolClient::current_inputs() {
  return stage_ >= Stage::awaiting_snapshot && !rescheduled_ ? parts_.local.inputs() : nullptr;
}

void ProtocolClient::send_packet(Instant now) {
  Connection& connection = *connection_.current();
  const bool streaming = stage_ != Stage::awaiting_welcome;
  InputSender* const inputs = current_inputs();
  const bool inputs_due =
      inputs != nullptr &&
      (inputs->has_unsent() || (inputs->has_unacknowledged() && !end_ && now >= resend_inputs_at_));
  Connection* const second = standby_ ? standby_->connection() : nullptr;
  const bool probe_due =
      link_.probe_due(now) || (second != nullptr && standby_->link().probe_due(now));
  if (!inputs_due && !(streaming && stream_.wants_gaps(now)) && !probe_due) return;

  do {
    ClientHeader header{.generation = streaming ? welcome_->generation : 0, .schedule = schedules_};
    if (streaming) stream_.request_gaps(header, now, connection.round_trip());
    if (inputs != nullptr) inputs->advance_window();
    send_on(connection, link_, header, now);
    if (second != nullptr) {
      header.generation = header.schedule = Standby::generation;
      send_on(*second, standby_->link(), header, now);
    }
  } while (inputs != nullptr && inputs->has_unsent());
  resend_inputs_at_ = now + parts_.game.duration_of(3) / 2;
}

void ProtocolClient::send_on(Connection& connection, LinkEstimate& link, ClientHeader& header,
                             Instant now) {
  header.status.reset();
  if (link.probe_due(now)) {
    header.status = {.probe = link.send_probe(now),
                     .received = static_cast<std::uint32_t>(stream_.received()),
                     .copies = copies_for(connection.loss())};
    if (stage_ == Stage::following) {
      header.status->digest = {static_cast<std::uint32_t>(progress_->tick.number),
                               static_cast<std::uint32_t>(progress_->digest)};
    }
  }
  std::array<std::uint8_t, max_unreliable_size> packet;
  BitWriter out(packet);
  write_header(out, header);
  if (InputSender* const inputs = current_inputs()) {
    inputs->write_window(out);
  } else {
    out.write_flag(false);
  }
  connection.send_unreliable(out.finish(), now, connection_.sink());
}

}  // namespace backstep
