#include "sim/match/match.hpp"

#include <cstring>

#include <backstep/state_hash.hpp>

#include "sim/game/guard.hpp"

namespace backstep {
namespace {

Error damaged_snapshot() {
  return {ErrorCode::damaged, "the snapshot is damaged, or belongs to another game"};
}

}  // namespace

Match::Match(GameInstance instance, HistoryBudget budget)
    : instance_(std::move(instance)),
      timeline_(instance_.game().table()),
      history_(timeline_.max_saved_size() + instance_.state_capacity(), budget) {}

Expected<Match> Match::create(GameHandle game, GameData data, const std::string& options,
                              HistoryBudget budget) {
  Expected<GameInstance> instance = GameInstance::create(std::move(game), std::move(data), options);
  if (!instance) return instance.error();
  return Match(*std::move(instance), budget);
}

Expected<> Match::start(const MatchSetup& setup) {
  if (auto started = instance_.start(setup); !started) return started;
  return begin_at(Tick{0});
}

Expected<> Match::start_from(Bytes snapshot) {
  const std::optional<SnapshotView> view = view_snapshot(snapshot);
  if (!view) return damaged_snapshot();
  if (auto loaded = instance_.load(view->state); !loaded) return loaded;
  return begin_at(view->tick);
}

Expected<> Match::begin_at(Tick tick) {
  timeline_.reset(tick);
  history_.clear();
  return close({});
}

Expected<> Match::restore(Bytes snapshot) {
  const std::optional<Bytes> state = timeline_.load(snapshot);
  if (!state) return damaged_snapshot();
  if (auto loaded = instance_.load(*state); !loaded) return loaded;
  history_.clear();
  std::uint8_t* const kept = history_.prepare();
  std::memmove(kept, snapshot.data(), snapshot.size());
  show({kept, snapshot.size()});
  history_.commit(tick(), snapshot.size());
  return {};
}

Expected<> Match::advance(Bytes record, EventSink* events) {
  if (auto opened = open(record); !opened) return opened;
  if (auto stepped = step(events); !stepped) return stepped;
  return close(instance_.requests().flags);
}

Expected<bool> Match::undo_stray_writes() {
  // The next snapshot goes to the same place, so this brings nothing more into the cache.
  std::uint8_t* const scratch = history_.prepare() + timeline_.saved_size();
  const Expected<std::size_t> size = instance_.save(scratch);
  if (!size) return size.error();
  if (state_hash({scratch, *size}) == hash_) return false;
  if (state_hash(state_) != hash_) {
    return Error{ErrorCode::game_failed, "the match's memory has been written over"};
  }
  if (auto loaded = instance_.load(state_); !loaded) return loaded.error();
  return true;
}

Expected<> Match::repeat(const FatalCall& fatal) {
  if (fatal.in_tick) return advance(fatal.argument);
  const LoadedGame& game = instance_.game();
  const std::size_t size = game.table().input_size;
  if (fatal.argument.size() != (fatal.call == GameCall::merge_input ? 2 * size : size)) return {};
  Buffer input(fatal.argument.end() - std::ptrdiff_t(size), fatal.argument.end());
  return guarded(input_functions, [&] {
    if (fatal.call == GameCall::check_input) game.check_input(input);
    if (fatal.call == GameCall::predict_input) game.predict_input(input);
    if (fatal.call == GameCall::merge_input)
      game.merge_input(Bytes(fatal.argument).first(size), input);
  });
}

Expected<> Match::open(Bytes record) {
  bool sound = false;
  Expected<> opened = guarded("predict", [&] { sound = timeline_.open(record); });
  if (sound || !opened) return opened;
  return Error{ErrorCode::damaged,
               "the inputs of tick " + std::to_string(tick().number + 1) + " are damaged"};
}

Expected<> Match::step(EventSink* events) {
  return instance_.step(tick(), timeline_.inputs(), timeline_.messages(), false, events);
}

Expected<> Match::close(MatchFlags flags) {
  std::uint8_t* const snapshot = history_.prepare();
  const std::size_t timeline_size = timeline_.saved_size();
  const Expected<std::size_t> size = instance_.save(snapshot + timeline_size);
  if (!size) return size.error();
  finish_snapshot(flags, {snapshot, timeline_size + *size});
  history_.commit(tick(), snapshot_.size());
  return {};
}

void Match::close_in_place(MatchFlags flags, MutableBytes snapshot) {
  history_.clear();
  finish_snapshot(flags, snapshot);
}

void Match::finish_snapshot(MatchFlags flags, MutableBytes snapshot) {
  show(snapshot);
  timeline_.close(flags, hash_);
  timeline_.save(snapshot);
}

void Match::show(Bytes snapshot) {
  snapshot_ = snapshot;
  state_ = snapshot.subspan(timeline_.saved_size());
  hash_ = state_hash(state_);
}

}  // namespace backstep
