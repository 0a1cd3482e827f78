#include "sim/game/game_instance.hpp"

#include <cstring>
#include <mutex>
#include <set>

#include "sim/game/guard.hpp"

namespace backstep {
namespace {

/// Marks a game that lives in globals as running or not. False if it already was so.
bool set_globals_in_use(const BackstepGame& table, bool in_use) {
  if ((table.flags & BACKSTEP_GAME_GLOBALS) == 0) return true;
  static std::mutex mutex;
  static std::set<std::string> running;
  const std::scoped_lock lock(mutex);
  return in_use ? running.insert(table.name).second : running.erase(table.name) == 1;
}

Error too_large(ErrorCode code, const char* what, std::size_t size, std::size_t limit) {
  return {code, std::string("the game's ") + what + " takes " + std::to_string(size) +
                    " bytes, but the limit is " + std::to_string(limit)};
}

/// What stands behind BackstepFrame::host.
struct StepHost {
  StepRequests& requests;
  EventSink* events;
  std::optional<Error> error;

  static StepHost& of(BackstepFrame* frame) { return *static_cast<StepHost*>(frame->host); }

  bool fits(const char* what, BackstepBytes payload, std::size_t limit) {
    if (payload.size > limit) error = too_large(ErrorCode::game_failed, what, payload.size, limit);
    return payload.size <= limit;
  }

  static void emit(BackstepFrame* frame, const BackstepEvent* event) {
    StepHost& host = of(frame);
    if (host.fits("event", event->payload, BACKSTEP_MAX_EVENT_SIZE) && host.events != nullptr) {
      host.events->emit(Tick{frame->tick}, *event);
    }
  }

  static void kick(BackstepFrame* frame, std::uint8_t seat) {
    if (seat < frame->seat_count) of(frame).requests.kicks.set(seat);
  }

  static void hold(BackstepFrame* frame, std::uint32_t timeout_ms) {
    of(frame).requests.flags.held = true;
    of(frame).requests.hold_timeout = std::chrono::milliseconds{timeout_ms};
  }

  static void close_joins(BackstepFrame* frame) { of(frame).requests.flags.joins_closed = true; }

  static void finish(BackstepFrame* frame, BackstepBytes result) {
    StepHost& host = of(frame);
    if (!host.fits("result", result, BACKSTEP_MAX_RESULT_SIZE)) return;
    host.requests.flags.finished = true;
    host.requests.result.assign(result.data, result.data + result.size);
  }
};

}  // namespace

void GameInstance::Destroy::operator()(void* instance) const {
  table->destroy(instance);
  set_globals_in_use(*table, false);
}

GameInstance::GameInstance(GameHandle game, GameData data, void* instance)
    : game_(std::move(game)),
      data_(std::move(data)),
      instance_(instance, Destroy{&game_->table()}),
      state_capacity_(table().state_capacity(instance)) {}

Expected<GameInstance> GameInstance::create(GameHandle game, GameData data,
                                            const std::string& options) {
  const BackstepGame& table = game->table();
  if (!set_globals_in_use(table, true)) {
    return Error{
        ErrorCode::limit_exceeded,
        std::string(table.name) + " lives in globals, so a process runs one match of it at a time"};
  }
  void* native = nullptr;
  const auto created = guarded_fallible("create", [&](BackstepFailure* failure) {
    native = table.create(data.data.get(), options.c_str(), failure);
    return native != nullptr;
  });
  if (!created) {
    set_globals_in_use(table, false);
    return created.error();
  }
  GameInstance instance(std::move(game), std::move(data), native);
  if (instance.state_capacity_ > BACKSTEP_MAX_STATE_SIZE) {
    return too_large(ErrorCode::limit_exceeded, "state", instance.state_capacity_,
                     BACKSTEP_MAX_STATE_SIZE);
  }
  return instance;
}

Expected<> GameInstance::start(const MatchSetup& setup) {
  std::vector<BackstepPlayer> roster;
  roster.reserve(setup.roster.size());
  for (const RosterEntry& entry : setup.roster) {
    roster.push_back({entry.seat.index, std::uint64_t(entry.player), to_c(entry.trusted), {}});
  }
  const BackstepSetup given{setup.seed, setup.options.c_str(), roster.data(), roster.size()};
  return guarded_fallible(
      "start", [&](BackstepFailure* failure) { return table().start(native(), &given, failure); });
}

Expected<> GameInstance::step(Tick tick, const SeatInputs& inputs, const TickMessages& messages,
                              bool predicted, EventSink* events) {
  requests_.flags = {};
  requests_.kicks.reset();
  StepHost host{requests_, events, std::nullopt};
  BackstepFrame frame{.tick = tick.number,
                      .predicted = predicted && game_->has(BACKSTEP_GAME_LIGHT_PREDICTION),
                      .seat_count = inputs.seat_count(),
                      .seat_flags = inputs.all_flags().data(),
                      .inputs = inputs.all_inputs().data(),
                      .leaves = messages.leaves.data(),
                      .leave_count = messages.leaves.size(),
                      .joins = messages.joins.data(),
                      .join_count = messages.joins.size(),
                      .commands = messages.commands.data(),
                      .command_count = messages.commands.size(),
                      .emit = StepHost::emit,
                      .kick = StepHost::kick,
                      .hold = StepHost::hold,
                      .close_joins = StepHost::close_joins,
                      .finish = StepHost::finish,
                      .host = &host};
  Expected<> stepped = guarded("step", [&] { table().step(native(), &frame); });
  if (host.error) stepped = *std::move(host.error);
  return stepped;
}

Expected<std::size_t> GameInstance::save(std::uint8_t* out) const {
  std::size_t size = 0;
  if (auto saved = guarded("save", [&] { size = table().save(native(), out); }); !saved) {
    return saved.error();
  }
  if (size > state_capacity_) {
    return too_large(ErrorCode::game_failed, "saved state", size, state_capacity_);
  }
  return size;
}

Expected<> GameInstance::load(Bytes state) {
  bool valid = state.size() <= state_capacity_;
  auto loaded = guarded("load", [&] { valid = valid && table().load(native(), to_c(state)); });
  if (loaded && !valid) return Error{ErrorCode::damaged, "the game refused to load a saved state"};
  return loaded;
}

std::size_t GameInstance::copy_capacity() const {
  return is_flat() ? table().flat_size : state_capacity_;
}

Expected<std::size_t> GameInstance::copy(std::uint8_t* out) const {
  if (!is_flat()) return save(out);
  std::memcpy(out, table().flat_state(native()), table().flat_size);
  return table().flat_size;
}

Expected<> GameInstance::restore(Bytes copy) {
  if (!is_flat()) return load(copy);
  std::memcpy(table().flat_state(native()), copy.data(), copy.size());
  if (table().restored == nullptr) return {};
  return guarded("restored", [&] { table().restored(native()); });
}

}  // namespace backstep
