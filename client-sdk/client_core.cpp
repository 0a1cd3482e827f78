#include "client-sdk/client_core.hpp"

#include <algorithm>

#include "protocol/compression.hpp"
#include "replay/replay_encoder.hpp"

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
      link_(std::move(destination), options_, entropy, sink, now),
      clock_(*game_),
      playout_(*game_),
      latch_(*game_, guard_),
      local_(*game_, guard_) {
  clock_.fix_delay(options_.input_delay);
}

void ClientCore::update(Instant now, InputSource* inputs) {
  events_.begin_update();
  local_.begin_update();
  correction_ = {};
  if (follower_) follower_->predictor().forget_revision();
  last_steps_ = 0;

  Expected<> outcome;
  if (sync_ == Sync::welcomed && !error()) outcome = take_welcome();
  if (outcome && rescheduled_ && !error()) outcome = take_schedule();
  if (outcome && snapshot_ && !error()) outcome = take_snapshot();
  if (!outcome) link_.close(outcome.error(), now);
  // The end of a match that has arrived is played out even if the server has gone since.
  if (error() && !(end_ && error()->code == ErrorCode::closed)) return;

  // Inputs go out before the simulation runs, so that its time is not added to theirs.
  clock_.update(now, estimate_);
  if (clock_.running() && has_welcomed_state() && !local_.seats().empty() && !end_) {
    latch_.set_seats(local_.seats());
    local_.sample(tick_at(clock_.input_position()), inputs != nullptr ? *inputs : latch_);
  } else {
    latch_.drop_presses();
  }
  if (guard_.failure()) return fail(*guard_.failure(), now);

  keep_alive(now);

  if (sync_ != Sync::following) return;
  if (outcome = simulate(now); !outcome) return fail(outcome.error(), now);
  if (!reporter_.idle()) keep_alive(now);
}

void ClientCore::fail(const Error& reason, Instant now) {
  end_.reset();
  link_.close(reason, now);
}

Expected<> ClientCore::take_welcome() {
  const message::Welcome& welcome = *welcome_;
  const bool seats_exist =
      std::ranges::all_of(welcome.seats, [this](const message::SeatGrant& grant) {
        return grant.seat.index < game_->table().max_players;
      });
  if (auto prepared = prepare_game(welcome); !prepared) return prepared;
  if (!seats_exist || !(welcome.snapshot_follows || has_welcomed_state())) {
    return Error{ErrorCode::damaged, "the server's welcome makes no sense"};
  }
  local_.take(welcome.player, welcome.seats, std::exchange(seats_continued_, true));
  ready_due_ = true;
  playout_.reset();
  sync_ = welcome.snapshot_follows ? Sync::awaiting_snapshot : Sync::following;
  return welcome.snapshot_follows ? Expected<>{} : follower_->rebase(welcome.stream_offset);
}

Expected<> ClientCore::prepare_game(const message::Welcome& welcome) {
  if (!follower_ || prepared_for_.options != welcome.options) {
    state_of_.reset();
    follower_.reset();
    const Expected<GameData> data = game_->load_data(welcome.options);
    if (!data) return data.error();
    Expected<Match> match = Match::create(game_, *data, welcome.options);
    if (!match) return match.error();
    const auto state_size = static_cast<std::int64_t>(match->instance().state_capacity());
    const bool lockstep = game_->has(BACKSTEP_GAME_LOCKSTEP) || welcome.seats.empty();
    const Duration reach = std::clamp(options_.max_prediction, Duration{}, longest_prediction);
    follower_.emplace(*std::move(match), lockstep ? 0 : game_->ticks_in(reach),
                      Follower::Parts{options_, stream_, local_, events_, reporter_, stats_});
    // Until it has been measured, a step is taken to cost what copying and hashing its state does.
    step_time_ = std::max<Duration>(step_time_, 1us * state_size / bytes_per_microsecond);
    prepared_for_ = {.options = welcome.options, .data_fingerprint = data->fingerprint};
  }
  if (prepared_for_.data_fingerprint == welcome.data_fingerprint) return {};
  return Error{ErrorCode::incompatible,
               "this client's game data differs from the server's for the options '" +
                   welcome.options + "'; get the same maps and tuning files as the server"};
}

Expected<> ClientCore::take_schedule() {
  rescheduled_ = false;
  if (local_.inputs() != nullptr) local_.inputs()->restart(clock_.first_tick());
  return sync_ == Sync::following ? follower_->predictor().drop_predictions() : Expected<>{};
}

Expected<> ClientCore::take_snapshot() {
  // The lanes do not wait for each other, so a snapshot may overtake its Welcome. It then lies in
  // another match, or past what has arrived of this one.
  if (sync_ < Sync::awaiting_snapshot || snapshot_->match != welcome_->match ||
      snapshot_->epoch != welcome_->epoch || snapshot_->stream_offset > stream_.received()) {
    return {};
  }
  const message::Snapshot packed = *std::exchange(snapshot_, std::nullopt);
  if (packed.stream_offset < stream_.begin()) return {};
  const std::optional<Buffer> snapshot = decompress(packed.compressed, max_snapshot_size);
  const std::optional<SnapshotView> view = snapshot ? view_snapshot(*snapshot) : std::nullopt;
  if (!view) return Error{ErrorCode::damaged, "the server sent a damaged snapshot"};

  if (!has_welcomed_state()) {
    correction_.new_epoch = state_of_ && state_of_->id == packed.match;
    events_.restart(view->tick);
    has_caught_up_ = false;
  }
  state_of_ = prepared_for_;
  state_of_->id = packed.match;
  state_of_->epoch = packed.epoch;
  if (auto loaded = follower_->load(*snapshot, packed.stream_offset); !loaded) {
    state_of_.reset();
    sync_ = Sync::awaiting_snapshot;
    return loaded;
  }
  correction_.snapshot_loaded = true;
  sync_ = Sync::following;
  return {};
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
  const auto stopped = [&] {
    const MatchFlags flags = predictor.head_flags();
    return flags.held || flags.finished || (end_ && predictor.head() >= end_->tick);
  };
  if (position && follower_->newest_arrived() <= predictor.confirmed() + affordable) {
    const Tick reach = predictor.confirmed() + std::min(predictor.max_depth(), affordable);
    while (predictor.head() < std::min(target, reach) && !stopped()) {
      if (auto predicted = predictor.predict(local_); !predicted) return predicted;
    }
  }

  const Predictor::Effort effort = predictor.take_effort();
  last_steps_ = effort.steps;
  correction_.rollback_depth = effort.rollback_depth;
  if (effort.rollback_depth > 0) rollbacks_.add(effort.rollback_depth);
  blend_ = position && predictor.head() == due ? *position - static_cast<double>(due.number) : 1;
  if (position && !stopped()) {
    const bool stalled = predictor.head() < due || (!predicts() && playout_.starved());
    has_caught_up_ |= !stalled && predictor.head() > Tick{0};
    ++stats_.frames;
    stats_.stalled_frames += stalled && has_caught_up_ ? 1 : 0;
    if (clock_.running()) stats_.input_delay = clock_.input_position() - *position;
  }
  if (has_finished()) {
    // A match that the server cut short may have been predicted past its end.
    if (auto dropped = predictor.drop_predictions(); !dropped) return dropped;
    events_.restart(end_->tick);
    local_.write_off_commands(end_->tick);
  }
  events_.end_update(predictor.head());
  return {};
}

void ClientCore::note_update_time(Duration taken) {
  if (last_steps_ == 0) return;
  // Clipped, since being descheduled once says nothing about the game.
  const Duration sample = std::min(taken / last_steps_, 4 * step_time_);
  step_time_ = std::max<Duration>(step_time_ + (sample - step_time_) / 8, 100ns);
}

Expected<CommandId> ClientCore::send(Seat seat, Bytes command) {
  if (error() || end_ || !has_welcomed_state()) {
    return Error{ErrorCode::refused, "there is no match under way to send a command to"};
  }
  return local_.queue(seat, command, follower_->predictor().head() + 1);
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

Buffer ClientCore::saved_game() const {
  if (!state_of_ || follower_->diverged()) return {};
  const ReplayHeader header{.game = game_->identity(), .setup = *state_of_, .by_client = true};
  return ReplayEncoder::start(header, follower_->predictor().match().snapshot()).take();
}

bool ClientCore::has_welcomed_state() const {
  return state_of_ && state_of_->id == welcome_->match && state_of_->epoch == welcome_->epoch;
}

bool ClientCore::has_finished() const {
  return end_ && sync_ == Sync::following && follower_->predictor().confirmed() == end_->tick &&
         follower_->predictor().match().timeline().digest() == end_->digest;
}

bool ClientCore::settled() const {
  const Connection* const connection = link_.connection();
  return sync_ == Sync::following && !follower_->diverged() && reporter_.idle() &&
         (connection == nullptr || connection->unacknowledged_bytes(Lane::bulk) == 0);
}

ClientStatus ClientCore::status() const {
  if (has_finished() && !(error() && wants_rematch_)) return ClientStatus::finished;
  if (error()) return ClientStatus::closed;
  if (!welcome_) return ClientStatus::connecting;
  if (!state_of_ || state_of_->id != welcome_->match) return ClientStatus::loading;
  if (sync_ != Sync::following || link_.dialing()) return ClientStatus::reconnecting;
  const Predictor& predictor = follower_->predictor();
  if (predictor.match().timeline().flags().held) return ClientStatus::held;
  const bool begun = clock_has_run_ || predictor.match().timeline().inputs().seat_count() > 0;
  return begun ? ClientStatus::playing : ClientStatus::waiting;
}

ClientStats ClientCore::stats() const {
  ClientStats stats = stats_;
  if (const Connection* const connection = link_.connection()) {
    stats.round_trip = connection->round_trip();
    stats.loss = connection->loss();
  }
  if (state_of_)
    stats.prediction = follower_->predictor().head() - follower_->predictor().confirmed();
  stats.rollbacks = rollbacks_.count();
  stats.rollback_mean = rollbacks_.mean();
  stats.rollback_p99 = rollbacks_.percentile(99);
  stats.rollback_max = rollbacks_.deepest();
  const Traffic traffic = link_.traffic();
  stats.datagrams_sent = traffic.datagrams_sent;
  stats.datagrams_received = traffic.datagrams_received;
  stats.datagrams_dropped = link_.dropped();
  stats.bytes_sent = traffic.bytes_sent;
  stats.bytes_received = traffic.bytes_received;
  stats.events_dropped = events_.dropped();
  return stats;
}

}  // namespace backstep
