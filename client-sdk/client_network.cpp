// The half of ClientCore that talks to the server. None of it calls the game.

#include "client-sdk/client_core.hpp"

namespace backstep {
namespace {

constexpr std::size_t max_posted_bytes = 256 << 10;

/// Enough copies of each tick that all are lost about once in ten thousand times, or less.
std::uint32_t copies_for(double loss) {
  return std::min(3 + static_cast<std::uint32_t>(loss * 20), ClientHeader::Status::max_copies);
}

template <class... Visitors>
struct Overloaded : Visitors... {
  using Visitors::operator()...;
};
template <class... Visitors>
Overloaded(Visitors...) -> Overloaded<Visitors...>;

}  // namespace

void ClientCore::receive(const Address& from, MutableBytes datagram, Instant now) {
  const ServerLink::Arrival arrival = link_.receive(from, datagram, now);
  if (arrival.connected) greet();
  if (!arrival.packet.empty()) hear_packet(arrival.packet);
  hear_messages(now);
}

void ClientCore::greet() {
  if (welcome_) ++stats_.reconnects;
  sync_ = Sync::awaiting_welcome;
  estimate_ = {};
  schedules_ = 0;
  clock_.reset();
  reporter_.forget(true);
  snapshot_.reset();
  asked_rematch_ = false;

  message::Hello hello{.game = game_->identity(), .profile = options_.profile};
  if (state_of_) {
    const Timeline& timeline = follower_->predictor().match().timeline();
    hello.progress = {state_of_->id, state_of_->epoch, timeline.tick(), timeline.digest()};
  }
  post(std::move(hello));
}

bool ClientCore::post(const Message& message) {
  return link_.connection()->send(Lane::control, encode(message));
}

void ClientCore::hear_packet(Bytes packet) {
  BitReader in(packet);
  const ServerHeader header = read_server_header(in);
  if (!in.ok()) return;
  if (header.echo) estimate_.hear(*header.echo);
  if (sync_ == Sync::awaiting_welcome ||
      !same_generation(header.generation, welcome_->generation)) {
    return;
  }
  if (InputSender* const inputs = current_inputs(); inputs != nullptr && header.input_received) {
    inputs->acknowledge(*header.input_received);
  }
  stream_.receive(header.offset, in.read_rest());
}

void ClientCore::hear_messages(Instant now) {
  const auto hear = Overloaded{
      [&](message::Welcome& welcome) {
        const bool same_match = welcome_ && welcome_->match == welcome.match;
        seats_continued_ &= same_match && welcome_->epoch == welcome.epoch && welcome.seats_kept;
        if (!same_match) wants_rematch_ = asked_rematch_ = clock_has_run_ = false;
        end_.reset();
        clock_.set_schedule({});
        stream_.restart(welcome.stream_offset);
        reporter_.forget(false);
        link_.note_welcome();
        welcome_ = std::move(welcome);
        sync_ = Sync::welcomed;
      },
      [&](message::Snapshot& snapshot) { snapshot_ = std::move(snapshot); },
      [&](const message::Schedule& schedule) {
        clock_.set_schedule(schedule);
        ++schedules_;
        rescheduled_ = true;
        clock_has_run_ |= schedule.running;
      },
      [&](const message::StateRequest& request) { reporter_.hear(request); },
      [&](MatchEnd& end) { end_ = std::move(end); },
      [](const auto& /*only a client sends the others*/) {}};

  while (link_.connection() != nullptr) {
    const std::optional<Buffer> bytes = link_.connection()->next_message();
    if (!bytes) return;
    std::optional<Message> message = decode_message(*bytes);
    if (!message)
      return link_.close({ErrorCode::damaged, "the server sent a damaged message"}, now);
    std::visit([&](auto& body) { hear(body); }, *message);
  }
}

void ClientCore::keep_alive(Instant now) {
  if (link_.connection() != nullptr) {
    post_news(now);
    send_packet(now);
  }
  link_.flush(now);
}

void ClientCore::post_news(Instant now) {
  if (sync_ < Sync::awaiting_snapshot) return;
  reporter_.flush(*link_.connection(), now);
  local_.post_commands([this](message::Command command) {
    command.generation = welcome_->generation;
    // The rest wait their turn, and leave room for messages that cannot.
    return link_.connection()->unacknowledged_bytes(Lane::control) < max_posted_bytes &&
           post(std::move(command));
  });
  if (sync_ != Sync::following) return;
  if (ready_due_ && estimate_.known()) {
    ready_due_ = false;
    post(message::Ready{welcome_->generation});
  }
  // A spectator stays for whatever the players do next.
  if (!asked_rematch_ && (wants_rematch_ || local_.seats().empty()) && has_finished()) {
    asked_rematch_ = true;
    post(message::Rematch{});
  }
}

InputSender* ClientCore::current_inputs() {
  return sync_ >= Sync::awaiting_snapshot && !rescheduled_ ? local_.inputs() : nullptr;
}

void ClientCore::send_packet(Instant now) {
  Connection& connection = *link_.connection();
  const bool streaming = sync_ != Sync::awaiting_welcome;
  InputSender* const inputs = current_inputs();
  const bool inputs_due =
      inputs != nullptr &&
      (inputs->has_unsent() || (inputs->has_unacknowledged() && !end_ && now >= resend_inputs_at_));
  if (!inputs_due && !(streaming && stream_.wants_gaps(now)) && !estimate_.probe_due(now)) return;

  do {
    ClientHeader header{.generation = streaming ? welcome_->generation : 0, .schedule = schedules_};
    if (estimate_.probe_due(now)) header.status = make_status(now);
    if (streaming) stream_.request_gaps(header, now, connection.round_trip());
    std::array<std::uint8_t, max_unreliable_size> packet;
    BitWriter out(packet);
    write_header(out, header);
    if (inputs != nullptr) {
      inputs->write_window(out);
    } else {
      out.write_flag(false);
    }
    connection.send_unreliable(out.finish(), now, link_.sink());
  } while (inputs != nullptr && inputs->has_unsent());
  resend_inputs_at_ = now + game_->duration_of(3) / 2;
}

ClientHeader::Status ClientCore::make_status(Instant now) {
  ClientHeader::Status status{.probe = estimate_.send_probe(now),
                              .received = static_cast<std::uint32_t>(stream_.received()),
                              .copies = copies_for(link_.connection()->loss())};
  if (sync_ == Sync::following) {
    const Timeline& timeline = follower_->predictor().match().timeline();
    status.digest = {static_cast<std::uint32_t>(timeline.tick().number),
                     static_cast<std::uint32_t>(timeline.digest())};
  }
  return status;
}

}  // namespace backstep
