#include "client-sdk/c/convert.hpp"

#include "client-sdk/c/tagged.hpp"
#include "sim/match/tick_inputs.hpp"
#include "transport/handshake/ticket.hpp"

namespace backstep::c {
namespace {

using Milliseconds = std::chrono::duration<double, std::milli>;

// The enumerations cross the interface as plain numbers.
static_assert(int(ErrorCode::not_found) == BACKSTEP_ERROR_NOT_FOUND);
static_assert(int(ClientStatus::closed) == BACKSTEP_STATUS_CLOSED);
static_assert(int(LogLevel::error) == BACKSTEP_LOG_ERROR);
static_assert(int(EventStage::cancelled) == BACKSTEP_EVENT_CANCELLED);
static_assert(int(EndReason::stopped) == BACKSTEP_END_STOPPED);
static_assert(int(Mismatch::Kind::data) == BACKSTEP_MISMATCH_DATA);
static_assert(int(Mismatch::Side::server) == BACKSTEP_SIDE_SERVER);
static_assert(int(Mismatch::FileDifference::missing_on_server) == BACKSTEP_FILE_MISSING_ON_SERVER);
static_assert(Ticket::max_seat_count == BACKSTEP_MAX_LOCAL_SEATS);
static_assert(RoomMessage::max_size == BACKSTEP_MAX_MESSAGE_SIZE);
static_assert(Transport::max_datagram_size == BACKSTEP_MAX_DATAGRAM_SIZE);

class CallbackTransport final : public Transport {
 public:
  explicit CallbackTransport(const BackstepClientOptions& given)
      : user_(given.user), send_(given.send), receive_(given.receive) {}

  void send(Bytes datagram) override { send_(user_, datagram.data(), datagram.size()); }
  std::size_t receive(MutableBytes buffer) override {
    return receive_(user_, buffer.data(), buffer.size());
  }

 private:
  void* user_;
  decltype(BackstepClientOptions::send) send_;
  decltype(BackstepClientOptions::receive) receive_;
};

std::string text_or(const char* text, const char* otherwise = "") {
  return text != nullptr ? text : otherwise;
}

template <class T>
std::optional<T> given_if(bool is_given, T value) {
  return is_given ? std::optional(value) : std::nullopt;
}

PlayOptions play_options_from(const BackstepClientOptions& given, Bytes profile) {
  PlayOptions play{.input_delay = given_if(given.has_input_delay, given.input_delay),
                   .profile = {profile.begin(), profile.end()}};
  const auto take = [](std::int64_t milliseconds, Duration& duration) {
    if (milliseconds != 0) duration = std::chrono::milliseconds{milliseconds};
  };
  take(given.max_prediction_ms, play.max_prediction);
  take(given.resimulation_budget_ms, play.resimulation_budget);
  take(given.connect_timeout_ms, play.connect_timeout);
  take(given.reconnect_timeout_ms, play.reconnect_timeout);
  if (given.on_confirmed == nullptr) return play;
  play.on_confirmed = [user = given.user, tell = given.on_confirmed](const ConfirmedTick& tick) {
    const BackstepConfirmedTick told{.size = sizeof told,
                                     .agreed = tick.agreed,
                                     .loaded = tick.loaded,
                                     .tick = tick.tick.number,
                                     .hash = tick.hash,
                                     .digest = tick.digest,
                                     .record = to_c(tick.record),
                                     .snapshot = to_c(tick.snapshot),
                                     .state = to_c(tick.state),
                                     .flat_state = tick.flat_state};
    tell(user, &told);
  };
  return play;
}

Expected<> check(const BackstepClientOptions& given) {
  if (given.seats > Ticket::max_seat_count) {
    return Error{ErrorCode::limit_exceeded, "one machine has at most 4 `seats`"};
  }
  if ((given.send == nullptr) != (given.receive == nullptr)) {
    return Error{ErrorCode::invalid_argument, "a transport needs both `send` and `receive`"};
  }
  if (!given.offline && (given.bots != 0 || given.has_seed || given.saved_game != nullptr)) {
    return Error{ErrorCode::invalid_argument, "`bots`, `seed` and `saved_game` need `offline`"};
  }
  return {};
}

}  // namespace

Expected<Bytes> bytes_from(const std::uint8_t* data, std::size_t size) {
  if (data == nullptr && size != 0) return null_argument();
  return Bytes(data, size);
}

Expected<ClientOptions> options_from(const BackstepClientOptions* tagged) {
  const Expected<BackstepClientOptions> given = read_tagged(tagged);
  if (!given) return given.error();
  if (auto checked = check(*given); !checked) return checked.error();
  const Expected<Bytes> token = bytes_from(given->token.data, given->token.size);
  const Expected<Bytes> profile = bytes_from(given->profile.data, given->profile.size);
  if (!token || !profile) return null_argument();

  ClientOptions options{
      .server = text_or(given->server),
      .offline = given_if(given->offline, Offline{.bots = given->bots,
                                                  .seed = given_if(given->has_seed, given->seed),
                                                  .saved_game = text_or(given->saved_game)}),
      .room = text_or(given->room),
      .match_options = text_or(given->match_options),
      .spectate = given->spectate,
      .seats = static_cast<std::uint8_t>(std::max(given->seats, 1U)),
      .player = given_if(given->player != 0, PlayerId{given->player}),
      .protocol_id = given->protocol_id,
      .token = {token->begin(), token->end()},
      .data_folder = text_or(given->data_folder, game_defaults::data_folder),
      .record_to = text_or(given->record_to),
      .replay = text_or(given->replay),
      .history = std::chrono::milliseconds{std::min<std::uint64_t>(given->history_ms, INT32_MAX)},
      .play = play_options_from(*given, *profile)};
  if (given->send != nullptr) options.transport = std::make_shared<CallbackTransport>(*given);
  if (given->log != nullptr) {
    options.log = [user = given->user, log = given->log](LogLevel level, std::string_view line) {
      log(user, static_cast<std::int32_t>(level), std::string(line).c_str());
    };
  }
  return options;
}

Expected<Impairment> impairment_from(const BackstepImpairment* tagged) {
  constexpr double hour = 3'600'000;
  const Expected<BackstepImpairment> given = read_tagged(tagged);
  if (!given) return given.error();
  const auto up_to = [](double most, std::initializer_list<double> values) {
    return std::ranges::all_of(values,
                               [most](double value) { return value >= 0 && value <= most; });
  };
  if (!up_to(hour, {given->delay_ms, given->jitter_ms, given->burst_length,
                    given->stall_interval_ms, given->stall_length_ms}) ||
      !up_to(1, {given->loss, given->burst_loss, given->duplication}) ||
      given->bits_per_second < 0) {
    return Error{ErrorCode::invalid_argument,
                 "an impairment's chances are from 0 to 1, its times from 0 to an hour, and "
                 "nothing in it is negative"};
  }
  const auto duration_of = [](double milliseconds) {
    return std::chrono::duration_cast<Duration>(Milliseconds{milliseconds});
  };
  Impairment impairment{.delay = duration_of(given->delay_ms),
                        .jitter = duration_of(given->jitter_ms),
                        .loss = given->loss,
                        .burst_loss = given->burst_loss,
                        .duplication = given->duplication,
                        .bits_per_second = given->bits_per_second,
                        .stall_interval = duration_of(given->stall_interval_ms),
                        .stall_length = duration_of(given->stall_length_ms)};
  if (given->burst_length != 0) impairment.burst_length = given->burst_length;
  if (given->queue_bytes != 0) impairment.queue_bytes = given->queue_bytes;
  return impairment;
}

BackstepClientView view_of(const Session& session) {
  const Correction correction = session.correction();
  const std::optional<PlayerId> player = session.player();
  const std::optional<std::uint64_t> match_id = session.match_id();
  const std::optional<TickRange> history = session.history();
  BackstepClientView view{.status = static_cast<std::int32_t>(session.status()),
                          .playing = session.playing(),
                          .has_state = session.has_state(),
                          .settled = session.settled(),
                          .tick = session.tick().number,
                          .confirmed_tick = session.confirmed_tick().number,
                          .confirmed_hash = session.confirmed_hash(),
                          .blend = session.blend(),
                          .event_count = static_cast<std::uint32_t>(session.raw_events().size()),
                          .receipt_count = static_cast<std::uint32_t>(session.receipts().size()),
                          .rollback_depth = static_cast<std::uint32_t>(correction.rollback_depth),
                          .snapshot_loaded = correction.snapshot_loaded,
                          .new_epoch = correction.new_epoch,
                          .message_count = static_cast<std::uint32_t>(session.messages().size()),
                          .member_count = static_cast<std::uint32_t>(session.members().size()),
                          .spectator_count = static_cast<std::uint32_t>(session.spectator_count()),
                          .has_player = player.has_value(),
                          .has_match_id = match_id.has_value(),
                          .has_history = history.has_value(),
                          .player = static_cast<std::uint64_t>(player.value_or(PlayerId{})),
                          .match_id = match_id.value_or(0),
                          .history_first = history.value_or(TickRange{}).first.number,
                          .history_last = history.value_or(TickRange{}).last.number};
  for (const Seat seat : session.seats()) {
    if (view.seat_count < BACKSTEP_MAX_LOCAL_SEATS) view.seats[view.seat_count++] = seat.index;
  }
  return view;
}

BackstepClientStats to_struct(const ClientStats& stats) {
  return {.round_trip_ms = Milliseconds{stats.round_trip}.count(),
          .loss = stats.loss,
          .input_delay = stats.input_delay,
          .rollback_mean = stats.rollback_mean,
          .prediction = stats.prediction,
          .rollback_p99 = stats.rollback_p99,
          .rollback_max = stats.rollback_max,
          .frames = stats.frames,
          .stalled_frames = stats.stalled_frames,
          .inputs = stats.inputs,
          .late_inputs = stats.late_inputs,
          .rollbacks = stats.rollbacks,
          .desyncs = stats.desyncs,
          .repaired_by_rollback = stats.repaired_by_rollback,
          .repaired_by_snapshot = stats.repaired_by_snapshot,
          .reconnects = stats.reconnects,
          .datagrams_sent = stats.datagrams_sent,
          .datagrams_received = stats.datagrams_received,
          .datagrams_dropped = stats.datagrams_dropped,
          .bytes_sent = stats.bytes_sent,
          .bytes_received = stats.bytes_received,
          .events_dropped = stats.events_dropped};
}

BackstepEventNews to_struct(const RawEvent& event) {
  return {.stage = static_cast<std::int32_t>(event.stage),
          .key = event.key,
          .tick = event.tick.number,
          .age = event.age,
          .payload = to_c(event.payload()),
          .type = event.type};
}

BackstepReceipt to_struct(const Receipt& receipt) {
  return {.landed = receipt.landed,
          .command = static_cast<std::uint64_t>(receipt.command),
          .tick = receipt.tick.number};
}

BackstepMember to_struct(const RoomMember& member) {
  BackstepMember told{.connected = member.connected,
                      .loaded = member.loaded,
                      .wants_rematch = member.wants_rematch,
                      .player = static_cast<std::uint64_t>(member.player),
                      .round_trip_ms = Milliseconds{member.round_trip}.count(),
                      .profile = to_c(member.profile),
                      .trusted = to_c(member.trusted)};
  for (const Seat seat : member.seats) {
    if (told.seat_count < BACKSTEP_MAX_LOCAL_SEATS) told.seats[told.seat_count++] = seat.index;
  }
  return told;
}

BackstepMessage to_struct(const RoomMessage& message) {
  return {.from_backend = !message.sender,
          .from_spectator = message.from_spectator,
          .is_private = message.is_private,
          .sender = static_cast<std::uint64_t>(message.sender.value_or(PlayerId{})),
          .payload = to_c(message.payload)};
}

BackstepPastTick to_struct(const RawPastTick& past) {
  return {.event_count = static_cast<std::uint32_t>(past.events.size()),
          .state = to_c(past.state),
          .flat_state = past.flat_state,
          .instance = past.instance};
}

BackstepRevision to_struct(const RawRevision& revision) {
  return {
      .tick = revision.tick.number, .before = to_c(revision.before), .after = to_c(revision.after)};
}

BackstepMatchEnd to_struct(const MatchEnd& end) {
  return {.reason = static_cast<std::int32_t>(end.reason),
          .tick = end.tick.number,
          .digest = end.digest,
          .result = to_c(end.result)};
}

BackstepMismatch to_struct(const Mismatch& mismatch) {
  return {.kind = static_cast<std::int32_t>(mismatch.kind),
          .older = static_cast<std::int32_t>(mismatch.older),
          .client_version = mismatch.client_version,
          .server_version = mismatch.server_version,
          .file_difference = static_cast<std::int32_t>(mismatch.file_difference),
          .file = mismatch.file.c_str()};
}

BackstepPlayback to_struct(const Playback& playback) {
  return {.paused = playback.paused(),
          .cut_short = playback.cut_short(),
          .speed = playback.speed(),
          .first_tick = playback.first_tick().number,
          .last_tick = playback.last_tick().number};
}

}  // namespace backstep::c
