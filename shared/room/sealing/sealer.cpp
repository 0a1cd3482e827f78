#include "room/sealing/sealer.hpp"

#include <algorithm>

#include "sim/match/tick_record.hpp"

namespace backstep {
namespace {

constexpr Duration join_patience = std::chrono::seconds{1};
constexpr std::size_t server_command_bytes_per_second = 1 << 20;

}  // namespace

Sealer::Sealer(const LoadedGame& game, const RoomSettings& settings, const Timeline& timeline)
    : game_(&game),
      settings_(&settings),
      timeline_(&timeline),
      period_(game.duration_of(1)),
      tolerance_(game.duration_of(game.table().tolerance)),
      server_commands_(BACKSTEP_SERVER_SEAT, server_command_bytes_per_second),
      expected_(game.table()),
      actual_(game.table()) {
  connect_occupied();
}

void Sealer::connect_occupied() {
  seats_.clear();
  seats_.resize(timeline_->inputs().seat_count());
  for (std::size_t i = 0; i < seats_.size(); ++i) {
    if (stays(seat_at(i))) connect(seat_at(i));
    seats_[i].absent = timeline_->inputs().disconnected(seat_at(i));
  }
}

void Sealer::connect(Seat seat) {
  if (seat.index >= seats_.size()) seats_.resize(seat.index + 1U);
  std::optional<SeatQueues>& queues = seats_[seat.index].queues;
  if (queues) return queues->commands.clear();
  queues =
      SeatQueues{InputInbox(*game_), CommandQueue(seat.index, settings_->command_bytes_per_second)};
}

void Sealer::join(Seat seat, PlayerId player, Buffer trusted, Buffer profile, Instant now) {
  std::unique_ptr<Joining>& joining = seats_[seat.index].queues->joining;
  if (joining || stays(seat)) return;
  joining = std::make_unique<Joining>(
      Joining{player, std::move(trusted), std::move(profile), now + join_patience});
}

void Sealer::leave(Seat seat, LeaveReason reason) {
  if (seat.index >= seats_.size()) return;
  if (stays(seat)) seats_[seat.index].leaving = reason;
  seats_[seat.index].queues.reset();
}

void Sealer::set_present(Seat seat, bool present) {
  if (seat.index < seats_.size())
    seats_[seat.index].absent = !present && game_->has(BACKSTEP_GAME_PRESENCE);
}

bool Sealer::stays(Seat seat) const {
  return timeline_->inputs().occupied(seat) && !seats_[seat.index].leaving;
}

bool Sealer::joins_now(const SeatQueues& queues) const {
  if (!queues.joining) return false;
  const Tick open = open_tick();
  return !running() || open == origin_tick_ || queues.inputs.newest() >= open - 1 ||
         due(open) >= queues.joining->latest;
}

bool Sealer::takes_part(Seat seat) const {
  const std::optional<SeatQueues>& queues = seats_[seat.index].queues;
  return queues && (stays(seat) || joins_now(*queues));
}

void Sealer::offer_input(Seat seat, Tick tick, Bytes input, Instant now) {
  const bool timed = running() && tick >= origin_tick_;
  seats_[seat.index].queues->inputs.offer(tick, input, open_tick(), timed ? due(tick) : never, now);
}

bool Sealer::offer_command(message::Command command) {
  CommandQueue& queue = seats_[command.seat.index].queues->commands;
  const auto ahead = static_cast<std::int32_t>(
      command.sequence - timeline_->commands_landed(command.seat) - queue.size());
  if (ahead != 0) return ahead < 0;
  const Tick latest = open_tick() + input_horizon(game_->table());
  return queue.push(std::min(command.tick, latest), std::move(command.payload));
}

bool Sealer::offer_server_command(Buffer payload) {
  return server_commands_.push(open_tick(), std::move(payload));
}

void Sealer::run(Instant due) {
  clock_ = Clock::running;
  ++clock_version_;
  origin_tick_ = open_tick();
  origin_ = due;
  for (SeatState& state : seats_) {
    if (state.queues) state.queues->inputs.drop_all();
  }
}

void Sealer::hold(Instant until) {
  if (clock_ != Clock::held) ++clock_version_;
  clock_ = Clock::held;
  held_until_ = until;
}

bool Sealer::has_messages() const {
  for (std::size_t i = 0; i < seats_.size(); ++i) {
    const auto& [queues, leaving, absent] = seats_[i];
    if (leaving || (queues && queues->joining)) return true;
    const Seat seat = seat_at(i);
    if (stays(seat) && (queues->commands.size() > 0 || is_woken_by_presence(seat))) return true;
  }
  return server_commands_.size() > 0;
}

bool Sealer::is_woken_by_presence(Seat seat) const {
  return game_->has(BACKSTEP_GAME_WAKE_ON_PRESENCE) &&
         seats_[seat.index].absent != timeline_->inputs().disconnected(seat);
}

Instant Sealer::seal_time() const {
  if (clock_ == Clock::unstarted) return never;
  if (clock_ == Clock::held) {
    return std::max(last_sealed_ + period_, has_messages() ? Instant::min() : held_until_);
  }
  const Tick open = open_tick();
  std::optional<Duration> wait;
  for (std::size_t looked = 0, i = last_missing_; looked < seats_.size(); ++looked, ++i) {
    if (i == seats_.size()) i = 0;
    if (!takes_part(seat_at(i))) continue;
    const InputInbox& inbox = seats_[i].queues->inputs;
    wait = std::max(wait.value_or(-period_), inbox.has(open) ? -period_ : inbox.patience(open));
    if (wait < tolerance_) continue;
    last_missing_ = i;
    break;
  }
  return due(open) + wait.value_or(Duration{});
}

void Sealer::gather_leaves_and_joins() {
  for (std::size_t i = 0; i < seats_.size(); ++i) {
    const Seat seat = seat_at(i);
    auto& [queues, leaving, absent] = seats_[i];
    if (leaving) messages_.leaves.push_back({seat.index, std::uint8_t(*leaving)});
    if (!queues || !joins_now(*queues)) continue;
    const Joining& joining = *queues->joining;
    messages_.joins.push_back(
        {seat.index, std::uint64_t(joining.player), to_c(joining.trusted), to_c(joining.profile)});
    queues->inputs.drop_carried();
  }
}

void Sealer::gather_commands(Instant now) {
  // While the clock is held, no later tick would come for a command to wait for.
  const Tick landing = running() ? open_tick() : Tick{INT64_MAX};
  std::size_t space = max_tick_command_bytes;
  std::vector<BackstepCommand>& commands = messages_.commands;
  const auto land_seats = [&](std::size_t first, std::size_t end) {
    for (std::size_t i = first; i < end; ++i) {
      std::optional<SeatQueues>& queues = seats_[i].queues;
      if (queues && queues->commands.size() > 0 && takes_part(seat_at(i))) {
        queues->commands.land(landing, now, space, commands);
      }
    }
    return std::ssize(commands);
  };
  server_commands_.land(landing, now, space, commands);
  if (seats_.empty()) return;

  // The seats take turns to be first at the tick's space, but the game sees them in order.
  const std::size_t first = static_cast<std::size_t>(open_tick().number) % seats_.size();
  const std::ptrdiff_t after_server = std::ssize(commands);
  const std::ptrdiff_t after_high_seats = land_seats(first, seats_.size());
  land_seats(0, first);
  std::rotate(commands.begin() + after_server, commands.begin() + after_high_seats, commands.end());
}

Bytes Sealer::seal(Instant now) {
  messages_.clear();
  gather_leaves_and_joins();
  gather_commands(now);
  expected_ = timeline_->inputs();
  expect_next(expected_, messages_);
  actual_ = expected_;
  const Instant due_at = running() ? due(open_tick()) : never;
  for (std::size_t i = 0; i < actual_.seat_count(); ++i) {
    const Seat seat = seat_at(i);
    if (!actual_.occupied(seat)) continue;
    actual_.set_disconnected(seat, seats_[i].absent);
    InputInbox& inbox = seats_[i].queues->inputs;
    // A tick sealed during a hold was never due, so no input can be late for it.
    if (running() || inbox.has(open_tick())) {
      const bool on_time = inbox.take(open_tick(), actual_.input(seat), due_at, now);
      actual_.set_missing(seat, !on_time);
    }
  }
  const Bytes record = write_record(expected_, actual_, messages_, record_);
  for (const BackstepLeave& leave : messages_.leaves) seats_[leave.seat].leaving.reset();
  for (const BackstepPlayer& join : messages_.joins) seats_[join.seat].queues->joining.reset();
  last_sealed_ = now;
  return record;
}

}  // namespace backstep
