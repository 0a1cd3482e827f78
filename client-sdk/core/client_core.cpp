#include "client-sdk/core/client_core.hpp"

#include <algorithm>

#include "base/compression/compression.hpp"
#include "protocol/compatibility.hpp"

namespace backstep {
namespace {

using namespace std::chrono_literals;

constexpr Duration longest_prediction = 2s;

/// However slow the machine, one update may confirm this much, or it could never catch up.
constexpr Duration least_catch_up = 250ms;

constexpr std::int64_t bytes_per_microsecond = 10'000;

constexpr Tick far_future{INT64_MAX};

}  // namespace

ClientCore::ClientCore(GameHandle game, Destination destination, PlayOptions options,
                       Entropy& entropy, DatagramSink& sink, Instant now)
    : game_(std::move(game)),
      options_(std::move(options)),
      clock_(*game_),
      playout_(*game_),
      latch_(*game_, guard_),
      local_(*game_, guard_),
      protocol_(std::move(destination),
                {*game_, options_, local_, reporter_, clock_, members_, inbox_, outbox_}, entropy,
                sink, now) {
  clock_.fix_delay(options_.input_delay);
}

void ClientCore::update(Instant now, InputSource* inputs) {
  events_.begin_update();
  local_.begin_update();
  const bool is_cut_off = (closed() || protocol_.connection().dialing()) && !seats().empty();
  members_.publish(is_cut_off ? player() : std::nullopt);
  inbox_.publish();
  correction_ = {};
  if (follower_) follower_->predictor().forget_revision();
  last_steps_ = 0;

  if (protocol_.outcome()) return take_outcome();
  if (!closed()) {
    if (const Expected<> taken = take_messages(now); !taken) {
      protocol_.close(CloseReason::rejected(taken.error()), now);
    }
  }
  // The end of a match that has arrived is played out even if the server has gone since.
  if (closed() && !(protocol_.end() && closed()->kind == CloseReason::Kind::orderly)) return;

  // Inputs go out before the simulation runs, so that its time is not added to theirs.
  clock_.update(now, protocol_.link());
  if (clock_.running() && protocol_.has_welcomed_state() && !local_.seats().empty() &&
      !protocol_.end()) {
    latch_.set_seats(local_.seats());
    local_.sample(tick_at(clock_.input_position()), inputs != nullptr ? *inputs : latch_);
  } else {
    latch_.drop_presses();
  }
  if (guard_.failure()) return fail(*guard_.failure(), now);

  keep_alive(now);

  if (protocol_.stage() != Stage::following) return;
  if (auto simulated = simulate(now); !simulated) return fail(simulated.error(), now);
  if (!reporter_.idle()) keep_alive(now);
}

void ClientCore::fail(const Error& reason, Instant now) {
  protocol_.forget_end();
  protocol_.close(CloseReason::rejected(reason), now);
}

const std::string* ClientCore::wanted_data() const {
  if (protocol_.stage() != Stage::welcomed || closed()) return nullptr;
  const std::string& options = protocol_.welcome()->options;
  const bool is_provided = provided_ && provided_->options == options;
  return is_prepared_for(*protocol_.welcome()) || is_provided ? nullptr : &options;
}

void ClientCore::provide_data(const std::string& options, Expected<GameData> data,
                              DataFiles files_of_failure) {
  DataFiles files = std::move(files_of_failure);
  if (data && data->files) files = *data->files;
  provided_ =
      std::make_unique<ProvidedData>(ProvidedData{options, std::move(data), std::move(files)});
}

Expected<> ClientCore::take_messages(Instant now) {
  if (protocol_.stage() == Stage::welcomed) {
    if (wanted_data() != nullptr) return {};
    if (auto taken = take_welcome(now); !taken) return taken;
  }
  if (protocol_.take_schedule() && protocol_.stage() == Stage::following) {
    if (auto dropped = follower_->predictor().drop_predictions(); !dropped) return dropped;
  }
  const std::optional<message::Snapshot> snapshot = protocol_.take_snapshot();
  return snapshot ? load_snapshot(*snapshot) : Expected<>{};
}

void ClientCore::take_outcome() {
  if (std::exchange(took_outcome_, true) || !state_of_) return;
  // Nobody can say what became of the predictions. If the game fails to take them back, the outcome
  // stands all the same.
  Predictor& predictor = follower_->predictor();
  static_cast<void>(predictor.drop_predictions());
  blend_ = 1;
  events_.restart(predictor.confirmed());
  local_.write_off_commands(predictor.confirmed());
  events_.end_update(predictor.head());
}

Expected<> ClientCore::take_welcome(Instant now) {
  const message::Welcome& welcome = *protocol_.welcome();
  if (!is_prepared_for(welcome)) {
    if (auto taken = take_data(welcome, now); !taken) return taken;
  }
  const bool seats_exist =
      std::ranges::all_of(welcome.seats, [this](const message::SeatGrant& grant) {
        return grant.seat.index < game_->table().max_players;
      });
  if (!seats_exist || !(welcome.snapshot_follows || protocol_.has_welcomed_state())) {
    return Error{ErrorCode::damaged, "the server's welcome makes no sense"};
  }
  protocol_.accept_welcome();
  playout_.reset();
  return welcome.snapshot_follows ? Expected<>{} : follower_->rebase(welcome.stream_offset);
}

bool ClientCore::is_prepared_for(const message::Welcome& welcome) const {
  return follower_ && prepared_for_.options == welcome.options &&
         prepared_for_.data_fingerprint == welcome.data_fingerprint;
}

Expected<> ClientCore::take_data(const message::Welcome& welcome, Instant now) {
  const std::unique_ptr<ProvidedData> provided = std::move(provided_);
  const Expected<GameData>& data = provided->data;
  const ClientData ours{data ? Expected<std::uint64_t>(data->fingerprint) : data.error(),
                        provided->files};
  if (const std::optional<CloseReason> refusal = check_data(game_->identity(), ours, welcome)) {
    protocol_.close(*refusal, now);
    return refusal->error;
  }
  return prepare_game(welcome.options, *data);
}

Expected<> ClientCore::prepare_game(const std::string& options, const GameData& data) {
  state_of_.reset();
  follower_.reset();
  report_progress();
  Expected<Match> match = Match::create(game_, data, options);
  if (!match) return match.error();
  const auto state_size = static_cast<std::int64_t>(match->instance().state_capacity());
  const bool lockstep = game_->has(BACKSTEP_GAME_LOCKSTEP) || protocol_.welcome()->seats.empty();
  const Duration reach = std::clamp(options_.max_prediction, Duration{}, longest_prediction);
  follower_.emplace(*std::move(match), lockstep ? 0 : game_->ticks_in(reach),
                    Follower::Parts{options_.on_confirmed, protocol_.stream(), local_, events_,
                                    reporter_, stats_});
  follower_->predictor().set_editor(editor_);
  // Until it has been measured, a step is taken to cost what copying and hashing its state does.
  step_time_ = std::max<Duration>(step_time_, 1us * state_size / bytes_per_microsecond);
  prepared_for_ = {.options = options, .data_fingerprint = data.fingerprint};
  return {};
}

Expected<> ClientCore::load_snapshot(const message::Snapshot& packed) {
  const std::optional<Buffer> snapshot = decompress(packed.compressed, max_snapshot_size);
  const std::optional<SnapshotView> view = snapshot ? view_snapshot(*snapshot) : std::nullopt;
  if (!view) return Error{ErrorCode::damaged, "the server sent a damaged snapshot"};

  if (!protocol_.has_welcomed_state()) {
    correction_.new_epoch = state_of_ && state_of_->id == packed.match;
    events_.restart(view->tick);
    has_caught_up_ = false;
  }
  state_of_ = prepared_for_;
  state_of_->id = packed.match;
  state_of_->epoch = packed.epoch;
  Expected<> loaded = follower_->load(*snapshot, packed.stream_offset);
  if (loaded) {
    correction_.snapshot_loaded = true;
    protocol_.accept_snapshot();
  } else {
    state_of_.reset();
  }
  report_progress();
  return loaded;
}

void ClientCore::report_progress() {
  if (!state_of_) return protocol_.set_progress(std::nullopt);
  const Timeline& timeline = follower_->predictor().match().timeline();
  protocol_.set_progress(message::Progress{state_of_->id, state_of_->epoch, timeline.tick(),
                                           timeline.digest(), follower_->confirmed_end()});
}

bool ClientCore::predicts() const { return follower_->predictor().max_depth() > 0; }

std::optional<Position> ClientCore::shown_position(Instant now) {
  const Timeline& timeline = follower_->predictor().match().timeline();
  const Tick newest = follower_->newest_arrived();
  const bool is_player = !local_.seats().empty();
  if (predicts() && clock_.running() && !timeline.flags().held) {
    clock_.note_sealed(newest);
    return clock_.input_position() - clock_.delay();
  }
  const bool has_begun = timeline.inputs().seat_count() > 0;
  if (predicts() || !has_begun || timeline.flags().held ||
      (is_player && (!clock_.running() || newest < clock_.first_tick()))) {
    playout_.reset();
    return std::nullopt;
  }
  playout_.update(now, newest);
  if (!clock_.running()) return playout_.position();
  return std::min(playout_.position(), clock_.input_position() - game_->table().min_input_delay);
}

Expected<> ClientCore::simulate(Instant now) {
  Predictor& predictor = follower_->predictor();
  follower_->note_arrivals();
  // Without a clock to go by, whatever arrives is shown at once.
  const std::optional<Position> position = shown_position(now);
  const Tick due = position ? tick_at(*position) : far_future;
  const Tick target = std::max(due, predictor.head());
  const std::int64_t affordable = options_.resimulation_budget / step_time_;

  const std::int64_t most = std::max(affordable, game_->ticks_in(least_catch_up));
  if (auto confirmed = follower_->confirm(target, most); !confirmed) return confirmed;
  report_progress();
  if (follower_->newest_arrived() <= predictor.confirmed() + affordable) {
    if (auto predicted = predict(position ? target : Tick{}, affordable); !predicted)
      return predicted;
  }

  const Predictor::Effort effort = predictor.take_effort();
  last_steps_ = effort.steps;
  correction_.rollback_depth = effort.rollback_depth;
  if (effort.rollback_depth > 0) rollbacks_.add(effort.rollback_depth);
  blend_ = position && predictor.head() == due ? *position - static_cast<double>(due.number) : 1;
  if (position && !has_stopped()) {
    const bool stalled = predictor.head() < due || (!predicts() && playout_.starved());
    has_caught_up_ |= !stalled && predictor.head() > Tick{0};
    ++stats_.frames;
    stats_.stalled_frames += stalled && has_caught_up_ ? 1 : 0;
    if (clock_.running()) stats_.input_delay = clock_.input_position() - *position;
  }
  if (protocol_.has_finished()) {
    // A match that the server cut short may have been predicted past its end.
    if (auto dropped = predictor.drop_predictions(); !dropped) return dropped;
    events_.restart(predictor.confirmed());
    local_.write_off_commands(predictor.confirmed());
  }
  events_.end_update(predictor.head());
  return {};
}

bool ClientCore::has_stopped() const {
  const Predictor& predictor = follower_->predictor();
  const MatchFlags flags = predictor.head_flags();
  return flags.held || flags.finished || protocol_.has_ended_by(predictor.head());
}

Expected<> ClientCore::predict(Tick target, std::int64_t affordable) {
  Predictor& predictor = follower_->predictor();
  const Tick reach = predictor.confirmed() + std::min(predictor.max_depth(), affordable);
  while (predictor.head() < reach && !predictor.head_flags().finished &&
         !protocol_.has_ended_by(predictor.head())) {
    // A held match takes a tick for a command, and not for the clock.
    const bool is_due =
        predictor.head_flags().held
            ? local_.has_unpredicted_command(predictor.match().timeline(), predictor.head())
            : predictor.head() < target;
    if (!is_due) break;
    if (auto predicted = predictor.predict(local_); !predicted) return predicted;
  }
  return {};
}

void ClientCore::note_update_time(Duration taken) {
  if (last_steps_ == 0) return;
  // Clipped, since being descheduled once says nothing about the game. Twice in a row may.
  const Duration measured = taken / last_steps_;
  const Duration limit = std::max(4 * step_time_, std::exchange(last_step_time_, measured));
  const Duration sample = std::min(measured, limit);
  step_time_ = std::max<Duration>(step_time_ + (sample - step_time_) / 8, 100ns);
}

Expected<CommandId> ClientCore::send(Seat seat, Bytes command) {
  if (closed() || protocol_.end() || !protocol_.has_welcomed_state()) {
    return Error{ErrorCode::refused, "there is no match under way to send a command to"};
  }
  if (seats().empty())
    return Error{ErrorCode::invalid_argument, "a spectator cannot send commands"};
  return local_.queue(seat, command, follower_->predictor().head() + 1);
}

Expected<> ClientCore::send_message(Bytes payload, std::span<const PlayerId> to) {
  if (closed()) return Error{ErrorCode::refused, "the client is no longer in a room"};
  return outbox_.queue(payload, to);
}

bool ClientCore::play_bot(Seat seat, Tick tick, std::uint64_t seed, MutableBytes input) {
  if (game_->table().bot == nullptr || !state_of_) return false;
  const auto send_command = [](BackstepBot* bot, BackstepBytes command) {
    // A bot whose command is refused will find that nothing came of it, like a person.
    static_cast<void>(
        static_cast<ClientCore*>(bot->host)->send(Seat{bot->seat}, to_bytes(command)));
  };
  BackstepBot bot{seat.index, tick.number, seed, input.data(), send_command, this};
  const void* const instance = follower_->predictor().match().instance().native();
  guard_.run("bot", [&] { game_->table().bot(instance, &bot); });
  return true;
}

void ClientCore::rematch() {
  if (status() == ClientStatus::finished) protocol_.request_rematch();
}

void ClientCore::leave(Instant now) {
  has_left_ = true;
  if (outbox_.has_unposted()) protocol_.flush(now);  // A last word gets one try.
  protocol_.close(CloseReason::orderly("the player has left"), now);
}

void ClientCore::set_editor(StateEditor* editor) {
  editor_ = editor;
  if (follower_) follower_->predictor().set_editor(editor);
}

std::optional<PlayerId> ClientCore::player() const {
  return protocol_.welcome() ? std::optional(protocol_.welcome()->player) : std::nullopt;
}

std::optional<MatchId> ClientCore::match_id() const {
  if (end() != nullptr) return ended_match();
  return protocol_.welcome() ? std::optional(protocol_.welcome()->match) : std::nullopt;
}

const Error* ClientCore::error() const {
  // A connection that has brought the outcome has done its job, unless the game asks for more.
  const bool is_content = protocol_.outcome() && closed()->kind == CloseReason::Kind::orderly &&
                          !has_left_ && !protocol_.wants_rematch();
  return closed() && !is_content ? &closed()->error : nullptr;
}

const MatchEnd* ClientCore::end() const {
  if (took_outcome_) return &protocol_.outcome()->end;
  return protocol_.has_finished() ? &*protocol_.end() : nullptr;
}

bool ClientCore::settled() const {
  if (took_outcome_) return true;  // There is nothing more that the server could be told.
  const Connection* const connection = protocol_.connection().current();
  return protocol_.stage() == Stage::following && state_of_ && !follower_->diverged() &&
         reporter_.idle() &&
         (connection == nullptr || connection->unacknowledged_bytes(Lane::bulk) == 0);
}

ClientStatus ClientCore::status() const {
  if (end() != nullptr && !(closed() && protocol_.wants_rematch())) return ClientStatus::finished;
  if (error() != nullptr) return ClientStatus::closed;
  if (!protocol_.welcome()) return ClientStatus::connecting;
  if (!state_of_ || state_of_->id != protocol_.welcome()->match) return ClientStatus::loading;
  if (protocol_.stage() != Stage::following || protocol_.connection().dialing())
    return ClientStatus::reconnecting;
  const Predictor& predictor = follower_->predictor();
  if (predictor.match().timeline().flags().held) return ClientStatus::held;
  const bool begun =
      protocol_.clock_has_run() || predictor.match().timeline().inputs().seat_count() > 0;
  return begun ? ClientStatus::playing : ClientStatus::waiting;
}

ClientStats ClientCore::stats() const {
  ClientStats stats = stats_;
  if (const Connection* const connection = protocol_.connection().current()) {
    stats.round_trip = connection->round_trip();
    stats.loss = connection->loss();
  }
  if (state_of_)
    stats.prediction = follower_->predictor().head() - follower_->predictor().confirmed();
  stats.reconnects = protocol_.reconnects();
  stats.rollbacks = rollbacks_.count();
  stats.rollback_mean = rollbacks_.mean();
  stats.rollback_p99 = rollbacks_.percentile(99);
  stats.rollback_max = rollbacks_.deepest();
  const Traffic traffic = protocol_.connection().traffic();
  stats.datagrams_sent = traffic.datagrams_sent;
  stats.datagrams_received = traffic.datagrams_received;
  stats.datagrams_dropped = protocol_.connection().dropped();
  stats.bytes_sent = traffic.bytes_sent;
  stats.bytes_received = traffic.bytes_received;
  stats.events_dropped = events_.dropped();
  return stats;
}

}  // namespace backstep
