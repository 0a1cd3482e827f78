#include "room/membership/member.hpp"

#include <algorithm>

#include "protocol/compatibility.hpp"

namespace backstep {
namespace {

constexpr Duration hello_patience = std::chrono::seconds{10};
constexpr Duration loading_patience = std::chrono::minutes{2};

Error violation(const std::string& what) {
  return {ErrorCode::damaged, "the client broke the protocol: " + what};
}

/// What a state of this size can come to when it does not compress, with its message around it.
std::size_t upload_limit(std::size_t state_size) { return state_size + state_size / 128 + 1024; }

}  // namespace

Member::Member(RoomServices& services, const Admission& admission, ConnectionId id, RoomId room,
               std::uint64_t login, Instant now)
    : services_(&services),
      audience_(admission.ticket.role == Ticket::Role::spectator ? Audience::spectator
                                                                 : Audience::player),
      connection_(admission, id, now),
      ticks_(services, now),
      serial_(admission.serial),
      player_(admission.player),
      ticket_(admission.ticket),
      trusted_(admission.trusted),
      token_expired_(admission.token_expired),
      redial_(admission.redial),
      room_(room),
      login_(login),
      pass_(admission.pass) {}

void Member::attend(std::shared_ptr<HostedMatch> match, std::vector<Seat> seats, bool seats_kept,
                    RoundTripTable& round_trips, Instant now) {
  ready_by_ = now + loading_patience;
  match_ = std::move(match);
  seats_ = std::move(seats);
  seats_kept_ = seats_kept;
  welcome_due_ = true;
  wants_next_match_ = false;
  move_ = MoveStage::none;
  // One who comes back to a seat with the state has nothing to load, and need not be waited for.
  ready_ = !seats_.empty() && match_->match().timeline().inputs().occupied(seats_.front()) &&
           tick_reached() != nullptr;
  ready_ |= hello_->standby && tick_reached() != nullptr;
  first_generation_ = ticks_.generation() + 1;
  end_sent_ = false;
  snapshot_.reset();
  if (!is_delayed())
    ticks_.share_round_trips(round_trips,
                             seats_.empty() ? std::nullopt : std::optional(seats_.front()));
  if (match_->end()) return;
  for (const Seat seat : seats_) match_->sealer().connect(seat);
}

Instant Member::check_progress(Instant now) {
  is_present_ = now < absent_at();
  if (!hello_) {
    if (now < connected_at() + hello_patience) return connected_at() + hello_patience;
    close(CloseReason::interrupted("the client never said hello"), now);
  }
  if (ready_ || seats_.empty() || !is_live()) return never;
  if (now >= ready_by_ && sending_snapshot()) ready_by_ = now + loading_patience;
  if (now < ready_by_) return ready_by_;
  close(CloseReason::rejected(
            {ErrorCode::refused, "the client took over two minutes to load the match"}),
        now);
  return never;
}

bool Member::has_received_the_end() const {
  return end_sent_ && connection_.unacknowledged_bytes(Lane::control) == 0 &&
         ticks_.stream().received() == match_->log().through(match_->end()->tick).end;
}

void Member::close(CloseReason reason, Instant now) {
  connection_.close(std::move(reason), now, *services_->sink);
}

// In a fleet

void Member::set_fallbacks(const std::vector<ServerAddresses>& servers, Instant now) {
  if (servers == fallbacks_) return;
  fallbacks_ = servers;
  post(message::Fallbacks{servers}, now);
}

bool Member::prepare_move(const ServerAddresses& server, Instant now) {
  if (!ready_ || !is_live() || now >= absent_at()) return true;
  if (move_ == MoveStage::none && !welcome_due_) {
    move_ = MoveStage::announced;
    post(message::Move{server}, now);
  }
  return move_ == MoveStage::standing_by;
}

void Member::finish_move(const ServerAddresses& server, Instant now) {
  if (move_ != MoveStage::standing_by) close(CloseReason::moved({server, room_, pass_}), now);
}

// Receiving

Member::FollowUp Member::receive(const Address& from, MutableBytes datagram, Instant now) {
  DropCounts& drops = services_->counters.drops;
  const auto cost = static_cast<std::int64_t>(std::max(datagram.size(), least_datagram_cost));
  if (now < incoming_.available_at(cost)) {
    ++drops[DropReason::rate_limited];
    return FollowUp::none;
  }
  // These arrive while the datagram is being decrypted.
  if (is_live() && ticks_.expects_inputs()) {
    ticks_.prefetch_inputs();
    match_->sealer().prefetch(seats_.front());
  }
  const Received received = connection_.receive(from, datagram, now);
  // Only what is authentic is charged, or else a forger could use up the client's rate.
  if (received.dropped) {
    ++drops[*received.dropped];
  } else {
    incoming_.take(now, cost);
  }
  const FollowUp follow_up = received.unreliable.empty() ? receive_messages(now)
                                                         : receive_packet(received.unreliable, now);
  if (!is_present_ && !received.dropped) return FollowUp::review;
  return std::max(follow_up, now >= connection_.deadline() ? FollowUp::serve : FollowUp::none);
}

Member::FollowUp Member::receive_packet(Bytes packet, Instant now) {
  std::uint64_t& violations = services_->counters.drops[DropReason::violation];
  BitReader in(packet);
  const ClientHeader header = read_client_header(in);
  if (!in.ok()) {
    ++violations;
    return FollowUp::none;
  }
  const FollowUp follow_up =
      header.status || header.gap_count > 0 ? FollowUp::serve : FollowUp::none;
  ticks_.read_probe(header, now);
  if (!match_ || welcome_due_ || !ticks_.read_acknowledgement(header)) return follow_up;

  if (header.status && header.status->digest) compare_digest(*header.status->digest, now);
  if (!is_live()) return follow_up;
  if (!ticks_.read_inputs(header, in, *match_, seats_, now)) ++violations;
  return is_live() ? follow_up : FollowUp::review;
}

void Member::compare_digest(ClientHeader::Digest digest, Instant now) {
  if (sending_snapshot()) return;
  const Tick tick{widen(digest.tick, tick_bits, match_->newest(audience(), now).number)};
  if (desyncs_.on_digest(match_->log(), tick, digest.digest, now)) {
    ++services_->counters.digests_compared;
  }
}

Member::FollowUp Member::receive_messages(Instant now) {
  const auto dispatch = [&](auto& body) -> Expected<> {
    if constexpr (requires { this->handle(std::move(body), now); }) {
      return handle(std::move(body), now);
    }
    return violation("it sent a message that only a server may");
  };
  bool changed = false;
  while (const std::optional<Buffer> bytes = connection_.next_message()) {
    std::optional<Message> message = decode_message(*bytes);
    const Expected<> handled =
        message ? std::visit(dispatch, *message) : violation("a damaged message");
    if (!handled) {
      close(CloseReason::rejected(handled.error()), now);
      return FollowUp::review;
    }
    changed |= !std::holds_alternative<message::Command>(*message);
  }
  return changed || closed() ? FollowUp::review : FollowUp::serve;
}

Expected<> Member::handle(message::Hello hello, Instant now) {
  if (hello_) return violation("a second hello");
  if (const std::optional<CloseReason> refusal = check_hello(hello, services_->game->identity())) {
    close(*refusal, now);
    return refusal->error;
  }
  hello.game.schemas = {};
  hello_ = std::move(hello);
  return {};
}

Expected<> Member::handle(message::Ready ready, Instant /*now*/) {
  ready_ |=
      match_ && ready.generation >= first_generation_ && ready.generation <= ticks_.generation();
  return {};
}

Expected<> Member::handle(message::Command command, Instant /*now*/) {
  // The client sends all its waiting commands again after each Welcome.
  if (!is_live() || command.generation != ticks_.generation() ||
      ticks_.generation() < first_generation_)
    return {};
  if (std::ranges::find(seats_, command.seat) == seats_.end()) {
    return violation("a command for a seat that is not its own");
  }
  if (match_->sealer().offer_command(std::move(command))) return {};
  return violation("a command out of sequence, or too many at once");
}

Expected<> Member::handle(const message::DesyncReport& report, Instant now) {
  if (!match_) return violation("a desync report before any match");
  const message::StateRequest request = desyncs_.on_report(*match_, report, now);
  if (request.tick) {
    ++uploads_due_;
    connection_.set_receive_limit(Lane::bulk,
                                  upload_limit(match_->match().instance().state_capacity()));
  }
  post(request, now);
  return {};
}

Expected<> Member::handle(message::StateUpload upload, Instant now) {
  if (uploads_due_ == 0) return violation("a state that nobody asked for");
  // Any but the last answers a request that has since been given up on.
  if (--uploads_due_ > 0) return {};
  connection_.set_receive_limit(Lane::bulk, 0);
  desyncs_.on_upload(std::move(upload.compressed), now);
  return {};
}

Expected<> Member::handle(message::Rematch /*rematch*/, Instant /*now*/) {
  wants_next_match_ |= end_sent_;
  return {};
}

Expected<> Member::handle(message::StandingBy /*standing_by*/, Instant /*now*/) {
  if (move_ == MoveStage::announced) move_ = MoveStage::standing_by;
  return {};
}

Expected<> Member::handle(message::Mail mail, Instant /*now*/) {
  if (!match_) return violation("a room message before any match");
  mail_cost_ += mail.cost();
  if (mail_cost_ > max_waiting_message_cost) return violation("too many room messages at once");
  mail_.push_back(std::move(mail));
  return {};
}

message::Mail Member::take_mail() {
  message::Mail mail = std::move(mail_.front());
  mail_.erase(mail_.begin());
  mail_cost_ -= mail.cost();
  return mail;
}

// Sending

void Member::post(const Message& message, Instant now) {
  post(std::make_shared<const Buffer>(encode(message)), now);
}

void Member::post_presence(std::shared_ptr<const Buffer> encoded, Instant now) {
  has_presence_ = true;
  post(std::move(encoded), now);
}

void Member::post(std::shared_ptr<const Buffer> encoded, Instant now) {
  if (connection_.send(Lane::control, std::move(encoded))) return;
  close(CloseReason::interrupted("the client has stopped taking messages"), now);
}

Instant Member::serve(Instant now) {
  Instant next = never;
  StreamRange available{ticks_.stream().sent(), ticks_.stream().sent()};
  if (match_ && !closed()) {
    const Tick newest = match_->newest(audience(), now);
    next = std::min(send_messages(newest, now), match_->next_shown_at(audience()));
    if (!welcome_due_) available = match_->log().through(newest);
  }
  if (!closed()) next = std::min(next, ticks_.send(connection_, match_.get(), available, now));
  connection_.flush(now, *services_->sink);
  return std::min({next, connection_.deadline(), is_present_ ? absent_at() : never});
}

bool Member::sending_snapshot() const {
  return snapshot_ || connection_.unacknowledged_bytes(Lane::bulk) > 0;
}

Instant Member::send_messages(Tick newest, Instant now) {
  // Waiting for a probe means that a client which has gone silent is sent no snapshot.
  if (ticks_.owes_echo() && ticks_.stream().received() < match_->log().through(newest).begin)
    welcome_due_ = true;
  if (welcome_due_ && hello_->standby) {
    hand_over(now);
  } else if (welcome_due_ && !sending_snapshot()) {
    welcome(now);
  }
  if (const std::optional<Tick> earliest = desyncs_.repair_due(now);
      earliest && !welcome_due_ && !sending_snapshot()) {
    snapshot_ = match_->snapshot(audience(), *earliest, now);
    if (snapshot_) desyncs_.note_snapshot();
  }
  if (snapshot_ && snapshot_->message.result() != nullptr) {
    connection_.send(Lane::bulk, *snapshot_->message.result());
    snapshot_.reset();
    ++services_->counters.snapshots_sent;
  }
  if (welcome_due_) return now + job_poll_interval;
  desyncs_.check_unreported(*match_, now);

  if (!seats_.empty() && clock_version_sent_ != match_->sealer().clock_version())
    post(restart_inputs(), now);
  if (!end_sent_ && match_->end_is_announced() && newest == match_->end()->tick) {
    end_sent_ = true;
    post(*match_->end(), now);
  }
  return snapshot_ ? now + job_poll_interval
                   : std::max(desyncs_.deadline(), now + job_poll_interval);
}

message::Schedule Member::restart_inputs() {
  const Sealer& sealer = match_->sealer();
  const Tick tick = sealer.open_tick();
  clock_version_sent_ = sealer.clock_version();
  ticks_.restart_inputs(seats_.size(), tick);
  return {sealer.running(), tick,
          sealer.running() ? sealer.due(tick) - connected_at() : Duration{}};
}

const TickLog::Entry* Member::tick_reached() const {
  const std::optional<message::Progress>& progress = hello_->progress;
  const MatchSetup& setup = match_->setup();
  if (!progress || progress->match != setup.id || progress->epoch != setup.epoch) return nullptr;
  const TickLog::Entry* const entry = match_->log().find(progress->tick);
  return entry != nullptr && entry->digest == progress->digest ? entry : nullptr;
}

void Member::welcome(Instant now) {
  const MatchSetup& setup = match_->setup();
  // After a restart, a spectator may be ahead of what it may see. It then waits where it is.
  const TickLog::Entry* const reached = tick_reached();
  const std::optional<message::Progress> progress = std::exchange(hello_->progress, std::nullopt);
  const bool goes_on = reached != nullptr;
  if (!goes_on) {
    snapshot_ = match_->snapshot(audience(), Tick{0}, now);
    if (!snapshot_) return;
  }

  const StreamOffset offset = goes_on ? reached->end : snapshot_->stream_offset;
  ticks_.restart_stream(offset);
  message::Welcome welcome{.generation = ticks_.generation(),
                           .match = setup.id,
                           .epoch = setup.epoch,
                           .options = setup.options,
                           .data_fingerprint = setup.data_fingerprint,
                           .player = player_,
                           .seats_kept = std::exchange(seats_kept_, true),
                           .stream_offset = offset,
                           .snapshot_follows = !goes_on,
                           .room = room_,
                           .login = login_,
                           .pass = pass_};
  if (const auto& files = match_->match().instance().data().files) welcome.data_files = *files;
  for (const Seat seat : seats_) {
    welcome.seats.push_back({seat, match_->match().timeline().commands_landed(seat)});
  }

  desyncs_.restart(goes_on ? progress->tick : snapshot_->tick);
  clock_version_sent_.reset();
  end_sent_ = welcome_due_ = false;
  post(std::move(welcome), now);
}

void Member::hand_over(Instant now) {
  const TickLog::Entry* const reached = tick_reached();
  if (reached == nullptr || !(seats_kept_ || seats_.empty()))
    return close(CloseReason::moved({{}, room_, pass_}), now);

  const message::Progress progress = *std::exchange(hello_->progress, std::nullopt);
  const StreamOffset shift = progress.stream_offset - reached->end;
  hello_->standby = welcome_due_ = false;
  ticks_.restart_stream(reached->end, shift);
  desyncs_.restart(progress.tick);
  post(message::Handover{seats_.empty() ? message::Schedule{} : restart_inputs(), shift}, now);
}

}  // namespace backstep
