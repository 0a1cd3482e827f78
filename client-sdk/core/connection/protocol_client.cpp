#include "client-sdk/core/connection/protocol_client.hpp"

#include "base/overloaded.hpp"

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

// Receiving

void ProtocolClient::receive(const Address& from, MutableBytes datagram, Instant now) {
  const RedialingConnection::Arrival arrival = connection_.receive(from, datagram, now);
  if (arrival.connected) say_hello();
  if (!arrival.packet.empty()) receive_packet(arrival.packet);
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
  rematch_sent_ = false;

  post(message::Hello{
      .game = parts_.game.identity(), .profile = parts_.options.profile, .progress = progress_});
}

bool ProtocolClient::post(const Message& message) {
  return connection_.current()->send(Lane::control, encode(message));
}

void ProtocolClient::receive_packet(Bytes packet) {
  BitReader in(packet);
  const ServerHeader header = read_server_header(in);
  if (!in.ok()) return;
  if (header.echo) link_.on_echo(*header.echo);
  if (stage_ == Stage::awaiting_welcome ||
      !same_generation(header.generation, welcome_->generation)) {
    return;
  }
  if (InputSender* const inputs = current_inputs(); inputs != nullptr && header.input_received) {
    inputs->acknowledge(*header.input_received);
  }
  stream_.receive(header.offset, in.read_rest());
}

void ProtocolClient::receive_messages(Instant now) {
  const auto dispatch =
      Overloaded{[&](message::Welcome& welcome) { handle(std::move(welcome)); },
                 [&](message::Snapshot& snapshot) { snapshot_ = std::move(snapshot); },
                 [&](message::Schedule& schedule) {
                   parts_.clock.set_schedule(schedule);
                   ++schedules_;
                   rescheduled_ = true;
                   clock_has_run_ |= schedule.running;
                 },
                 [&](message::StateRequest& request) { parts_.reporter.on_request(request); },
                 [&](MatchEnd& end) { end_ = std::move(end); },
                 [&](message::Outcome& outcome) {
                   outcome_ = std::move(outcome);
                   close(closing_after(outcome_->end), now);
                 },
                 [](auto& /*only a client sends the others*/) {}};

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
  parts_.clock.set_schedule({});
  stream_.restart(welcome.stream_offset);
  parts_.reporter.forget(false);
  connection_.note_welcome({welcome.room, std::uint64_t(welcome.match), welcome.login});
  welcome_ = std::move(welcome);
  stage_ = Stage::welcomed;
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
      snapshot_->epoch != welcome_->epoch || snapshot_->stream_offset > stream_.received()) {
    return std::nullopt;
  }
  if (snapshot_->stream_offset < stream_.begin()) snapshot_.reset();
  return std::exchange(snapshot_, std::nullopt);
}

// Sending

void ProtocolClient::flush(Instant now) {
  if (connection_.current() != nullptr) {
    send_messages(now);
    send_packet(now);
  }
  connection_.flush(now);
}

void ProtocolClient::send_messages(Instant now) {
  if (stage_ < Stage::awaiting_snapshot) return;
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
  if (!inputs_due && !(streaming && stream_.wants_gaps(now)) && !link_.probe_due(now)) return;

  do {
    ClientHeader header{.generation = streaming ? welcome_->generation : 0, .schedule = schedules_};
    if (link_.probe_due(now)) header.status = make_status(now);
    if (streaming) stream_.request_gaps(header, now, connection.round_trip());
    std::array<std::uint8_t, max_unreliable_size> packet;
    BitWriter out(packet);
    write_header(out, header);
    if (inputs != nullptr) {
      inputs->write_window(out);
    } else {
      out.write_flag(false);
    }
    connection.send_unreliable(out.finish(), now, connection_.sink());
  } while (inputs != nullptr && inputs->has_unsent());
  resend_inputs_at_ = now + parts_.game.duration_of(3) / 2;
}

ClientHeader::Status ProtocolClient::make_status(Instant now) {
  ClientHeader::Status status{.probe = link_.send_probe(now),
                              .received = static_cast<std::uint32_t>(stream_.received()),
                              .copies = copies_for(connection_.current()->loss())};
  if (stage_ == Stage::following) {
    status.digest = {static_cast<std::uint32_t>(progress_->tick.number),
                     static_cast<std::uint32_t>(progress_->digest)};
  }
  return status;
}

}  // namespace backstep
