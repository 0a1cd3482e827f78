#include "room/member.hpp"

#include <algorithm>

namespace backstep {
namespace {

constexpr Duration hello_patience = std::chrono::seconds{10};
constexpr Duration loading_patience = std::chrono::minutes{2};

}  // namespace

Member::Member(RoomServices& services, const Admission& admission, ConnectionId id, Instant now)
    : services_(&services),
      audience_(admission.ticket.role == Ticket::Role::spectator ? Audience::spectator
                                                                 : Audience::player),
      connected_at_(now),
      connection_(admission, id, now),
      player_(admission.player),
      ticket_(admission.ticket),
      token_expired_(admission.token_expired) {}

void Member::attend(std::shared_ptr<HostedMatch> match, std::vector<Seat> seats, bool seats_kept,
                    Instant now) {
  ready_by_ = now + loading_patience;
  match_ = std::move(match);
  seats_ = std::move(seats);
  seats_kept_ = seats_kept;
  welcome_due_ = true;
  ready_ = wants_next_match_ = false;
  first_generation_ = generation_ + 1;
  told_end_ = false;
  snapshot_.reset();
  if (match_->end()) return;
  for (const Seat seat : seats_) match_->sealer().connect(seat);
}

Instant Member::check_progress(Instant now) {
  if (!hello_) {
    if (now < connected_at_ + hello_patience) return connected_at_ + hello_patience;
    close({ErrorCode::timed_out, "the client never said hello"}, now);
  }
  if (ready_ || seats_.empty() || !is_live()) return never;
  if (now >= ready_by_ && sending_snapshot()) ready_by_ = now + loading_patience;
  if (now < ready_by_) return ready_by_;
  close({ErrorCode::refused, "the client took over two minutes to load the match"}, now);
  return never;
}

bool Member::has_heard_the_end() const {
  return told_end_ && connection_.unacknowledged_bytes(Lane::control) == 0 &&
         stream_.received() == match_->log().through(match_->end()->tick).end;
}

void Member::close(Error reason, Instant now) {
  connection_.close(std::move(reason), now, *services_->sink);
}

void Member::post(const Message& message, Instant now) {
  if (connection_.send(Lane::control, encode(message))) return;
  close({ErrorCode::timed_out, "the client has stopped taking messages"}, now);
}

Instant Member::serve(Instant now) {
  Instant next = never;
  StreamRange available{stream_.sent(), stream_.sent()};
  if (match_ && !connection_.closed()) {
    const Tick newest = match_->newest(audience(), now);
    next = std::min(tell_news(newest, now), match_->next_shown_at(audience()));
    if (!welcome_due_) available = match_->log().through(newest);
  }
  next = std::min(next, send_ticks(available, now));
  connection_.flush(now, *services_->sink);
  return std::min(next, connection_.deadline());
}

bool Member::sending_snapshot() const {
  return snapshot_ || connection_.unacknowledged_bytes(Lane::bulk) > 0;
}

Instant Member::tell_news(Tick newest, Instant now) {
  // Waiting for a probe means that a client which has gone silent is sent no snapshot.
  if (probe_ && stream_.received() < match_->log().through(newest).begin) welcome_due_ = true;
  if (welcome_due_ && !sending_snapshot()) welcome(now);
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
  desyncs_.check_silence(*match_, now);

  const Sealer& sealer = match_->sealer();
  if (!seats_.empty() && told_clock_version_ != sealer.clock_version()) {
    told_clock_version_ = sealer.clock_version();
    const Tick tick = sealer.open_tick();
    const Duration time = sealer.running() ? sealer.due(tick) - connected_at_ : Duration{};
    post(message::Schedule{sealer.running(), tick, time}, now);
    ++schedules_;
    inputs_.emplace(seats_.size() * services_->game->table().input_size);
  }
  if (!told_end_ && match_->end() && newest == match_->end()->tick) {
    told_end_ = true;
    post(*match_->end(), now);
  }
  return snapshot_ ? now + job_poll_interval
                   : std::max(desyncs_.deadline(), now + job_poll_interval);
}

void Member::welcome(Instant now) {
  const MatchSetup& setup = match_->setup();
  const std::optional<message::Progress> progress = std::exchange(hello_->progress, std::nullopt);
  const TickLog::Entry* reached = nullptr;
  if (progress && progress->match == setup.id && progress->epoch == setup.epoch &&
      progress->tick <= match_->newest(audience(), now)) {
    reached = match_->log().find(progress->tick);
  }
  const bool goes_on = reached != nullptr && reached->digest == progress->digest;
  if (!goes_on) {
    snapshot_ = match_->snapshot(audience(), Tick{0}, now);
    if (!snapshot_) return;
  }

  message::Welcome welcome{.generation = ++generation_,
                           .match = setup.id,
                           .epoch = setup.epoch,
                           .options = setup.options,
                           .data_fingerprint = setup.data_fingerprint,
                           .player = player_,
                           .seats_kept = std::exchange(seats_kept_, true),
                           .stream_offset = goes_on ? reached->end : snapshot_->stream_offset,
                           .snapshot_follows = !goes_on};
  for (const Seat seat : seats_) {
    welcome.seats.push_back({seat, match_->match().timeline().commands_landed(seat)});
  }
  stream_ = StreamSender(welcome.stream_offset);

  desyncs_.restart(goes_on ? progress->tick : snapshot_->tick);
  told_clock_version_.reset();
  told_end_ = welcome_due_ = false;
  post(std::move(welcome), now);
}

Instant Member::send_ticks(StreamRange available, Instant now) {
  if (connection_.closed()) return never;
  while (now >= packets_.available_at()) {
    if (const std::optional<StreamRange> piece = stream_.next(available)) {
      send_packet(*piece, now);
      continue;
    }
    if (!probe_) return never;
    // While ticks flow, an echo can ride with the next one.
    const bool flowing = match_ && match_->sealer().running();
    const Instant echo_at = probe_->arrival + services_->game->duration_of(flowing ? 3 : 0);
    if (now < echo_at) return echo_at;
    send_packet(stream_.tail(available), now);
  }
  return packets_.available_at();
}

void Member::send_packet(StreamRange piece, Instant now) {
  using Echo = ServerHeader::Echo;
  ServerHeader header{.generation = generation_, .offset = static_cast<std::uint32_t>(piece.begin)};
  if (const std::optional<Probe> probe = std::exchange(probe_, std::nullopt)) {
    header.echo = {
        .probe = probe->number,
        .arrival = static_cast<std::uint32_t>((probe->arrival - connected_at_) / Echo::time_unit),
        .loss = static_cast<std::uint8_t>(connection_.loss() * 255)};
  }
  if (inputs_ && inputs_->newest()) {
    header.input_received = static_cast<std::uint32_t>(inputs_->newest()->number);
  }
  std::array<std::uint8_t, max_unreliable_size> packet;
  BitWriter out(packet);
  write_header(out, header);
  if (piece.begin < piece.end) out.write_bytes(match_->log().view(piece));
  connection_.send_unreliable(out.finish(), now, *services_->sink);
  packets_.take(now);
}

}  // namespace backstep
