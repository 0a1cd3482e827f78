#include "tools/check/experiment_runner.hpp"

#include <backstep/math/random.hpp>

#include "sim/state/diff.hpp"
#include "tools/bots/bot_inputs.hpp"
#include "tools/check/traces.hpp"

namespace backstep {
namespace {

constexpr int max_rollback_depth = 8;

/// Plays a tick as a client does that had guessed it, and some more, wrongly.
class Mispredictor {
 public:
  Expected<> advance(Match& match, Bytes record) {
    GameInstance& instance = match.instance();
    copy_.resize(instance.copy_capacity() / sizeof(Line) + 1);
    auto* const copy = reinterpret_cast<std::uint8_t*>(copy_.data());
    const Expected<std::size_t> size = instance.copy(copy);
    if (!size) return size.error();

    const SeatInputs before = match.timeline().inputs();
    if (auto opened = match.open(record); !opened) return opened;
    if (auto guessed = guess(match, before); !guessed) return guessed;
    if (auto restored = instance.restore({copy, *size}); !restored) return restored;
    if (auto stepped = match.step(nullptr); !stepped) return stepped;
    return match.close(instance.requests().flags);
  }

 private:
  struct alignas(64) Line {
    std::uint8_t bytes[64];
  };

  /// Like a client, it foresees commands but no join or leave, and stops where the clock does.
  Expected<> guess(Match& match, SeatInputs inputs) {
    GameInstance& instance = match.instance();
    TickMessages messages{.commands = match.timeline().messages().commands};
    std::erase_if(messages.commands, [&](const BackstepCommand& command) {
      return !inputs.occupied(Seat{command.seat}) || random_.sign() < 0;
    });
    const Tick end = match.tick() + random_.between(1, max_rollback_depth);
    for (Tick tick = match.tick(); tick < end; ++tick) {
      inputs.predict();
      for (std::size_t i = 0; i < inputs.seat_count(); ++i) {
        const Seat seat = seat_at(i);
        if (!inputs.occupied(seat)) continue;
        vary_input(InputStyle::digital, random_, inputs.input(seat));
        instance.game().check_input(inputs.input(seat));
      }
      if (auto done = instance.step(tick, inputs, messages, true, nullptr); !done) return done;
      if (instance.requests().flags.held || instance.requests().flags.finished) break;
      messages.clear();
    }
    return {};
  }

  Random random_;
  std::vector<Line> copy_;
};

Expected<> advance_plainly(Match& match, Bytes record) { return match.advance(record); }

Expected<> advance_cold(Match& match, Bytes record) {
  if (auto loaded = match.instance().load(match.state()); !loaded) return loaded;
  return match.advance(record);
}

/// Plays a tick in a match that may have failed to load, and holds the state against the trace's.
std::optional<Deviation> try_tick(Expected<Match>& match, const auto& advance, Tick tick,
                                  const StoredTick& stored) {
  const Expected<> played = match ? advance(*match, stored.record) : match.error();
  if (!played) return Deviation{.tick = tick, .failure = played.error().message};
  if (static_cast<std::uint32_t>(match->timeline().digest()) == stored.digest) return std::nullopt;
  return Deviation{.tick = tick, .state = {match->state().begin(), match->state().end()}};
}

}  // namespace

Expected<ExperimentRunner> ExperimentRunner::open(const BackstepGame& game,
                                                  const std::string& data_folder,
                                                  const std::filesystem::path& trace) {
  Expected<GameHandle> loaded = LoadedGame::open(game, data_folder);
  if (!loaded) return loaded.error();
  Expected<ReplayFile> file = ReplayFile::open(trace, ReplayFile::OnDamage::defer);
  if (!file) return file.error();
  Expected<GameData> data = (*loaded)->load_data(file->header().setup.options);
  if (!data) return data.error();
  return ExperimentRunner(*std::move(loaded), *std::move(data), *std::move(file));
}

Outcome ExperimentRunner::run(Experiment experiment, Tick last) {
  assert(experiment != Experiment::fresh_process);
  if (experiment == Experiment::repeat) return play_through(last, advance_plainly);
  if (experiment == Experiment::cold_cache) return play_through(last, advance_cold);
  if (experiment == Experiment::rollback) {
    return play_through(last, std::bind_front(&Mispredictor::advance, Mispredictor{}));
  }
  return each_sample(last, [this](const Sample& sample) { return step_alone(sample); });
}

Outcome ExperimentRunner::play_through(Tick last, const Advance& advance) {
  const Expected<Buffer> first = snapshot_of(trace_, trace_.first_tick());
  if (!first) return first.error();
  Expected<Match> match = resume(*first);
  std::optional<Deviation> deviation;
  for (Tick tick = trace_.first_tick() + 1; tick <= last && !deviation; ++tick) {
    const Expected<StoredTick> stored = trace_.read_tick(tick);
    if (!stored) return stored.error();
    deviation = try_tick(match, advance, tick, *stored);
  }
  return deviation;
}

Outcome ExperimentRunner::each_sample(Tick last,
                                      const std::function<Outcome(const Sample&)>& attempt) {
  for (Tick tick = trace_.first_tick() + 1; tick <= std::min(last, last_tick()); ++tick) {
    const Expected<Buffer> before = snapshot_of(trace_, tick - 1);
    if (!before) return before.error();
    if (before->empty() || !has_tick(trace_, tick)) {
      return Error{ErrorCode::damaged, "the file is a replay, but not a trace"};
    }
    const Expected<StoredTick> stored = trace_.read_tick(tick);
    if (!stored) return stored.error();
    if (Outcome outcome = attempt({tick, *before, *stored}); !outcome || *outcome) return outcome;
  }
  return std::optional<Deviation>();
}

std::optional<Deviation> ExperimentRunner::step_alone(const Sample& sample) const {
  Expected<Match> match = resume(sample.before);
  return try_tick(match, advance_plainly, sample.tick, sample.stored);
}

Expected<Match> ExperimentRunner::resume(Bytes snapshot) const {
  Expected<Match> match = Match::create(game_, data_, trace_.header().setup.options);
  if (!match) return match;
  if (const Expected<> restored = match->restore(snapshot); !restored) return restored.error();
  return match;
}

Expected<StateDiff> ExperimentRunner::diff(const Deviation& deviation, std::size_t max_fields) {
  if (!deviation.failure.empty()) return StateDiff{};
  const Expected<Buffer> snapshot = snapshot_of(trace_, deviation.tick);
  if (!snapshot) return snapshot.error();
  const std::optional<SnapshotView> traced = view_snapshot(*snapshot);
  if (!traced) return Error{ErrorCode::damaged, "the trace has changed since it was written"};
  return diff_states(game_->schema(Part::state), traced->state, deviation.state, max_fields);
}

}  // namespace backstep
