#include "client-sdk/predictor.hpp"

#include <algorithm>

#include <backstep/math/random.hpp>

#include "sim/diff.hpp"

namespace backstep {
namespace {

constexpr std::size_t max_copy_bytes = std::size_t{512} << 20;

/// Flips a bit that changes exactly one field, and leaves a state that the game will load.
Expected<std::string> flip_a_bit(GameInstance& instance, std::uint64_t seed) {
  Buffer original(instance.state_capacity());
  const Expected<std::size_t> size = instance.save(original.data());
  if (!size) return size.error();
  original.resize(*size);
  Random random(seed);
  Buffer flipped;
  Buffer reloaded(instance.state_capacity());
  for (int attempt = 0; attempt < 1000 && !original.empty(); ++attempt) {
    flipped = original;
    std::uint8_t& byte = flipped[random.below(flipped.size())];
    byte ^= static_cast<std::uint8_t>(1 << random.below(8));
    const StateDiff diff = diff_states(instance.game().schema(Part::state), original, flipped, 1);
    if (diff.total != 1 || !instance.load(flipped)) continue;
    const Expected<std::size_t> kept = instance.save(reloaded.data());
    if (kept && std::ranges::equal(Bytes(reloaded).first(*kept), flipped))
      return diff.fields[0].path;
  }
  return Error{ErrorCode::invalid_argument, "the game's state has no bit that can be flipped"};
}

}  // namespace

Predictor::Predictor(Match match, std::int64_t max_depth, EventTracker& events)
    : match_(std::move(match)),
      events_(&events),
      lines_per_copy_(match_.instance().copy_capacity() / sizeof(Line) + 1),
      max_depth_(std::min(
          max_depth, static_cast<std::int64_t>(max_copy_bytes / sizeof(Line) / lines_per_copy_))) {
  if (max_depth_ == 0) return;
  for (std::int64_t i = 0; i <= max_depth_; ++i) {
    predictions_.push_back({SeatInputs(match_.instance().game().table()), {}, {}, {}});
  }
  copies_ = std::make_unique_for_overwrite<Line[]>((predictions_.size() + 2) * lines_per_copy_);
}

Expected<> Predictor::load(Bytes snapshot) {
  events_->retract();
  forget_revision();
  Expected<> restored = match_.restore(snapshot);
  head_ = confirmed();
  return restored;
}

Expected<> Predictor::confirm(Bytes record) {
  if (auto opened = match_.open(record); !opened) return opened;
  const Tick tick = confirmed();
  if (tick <= head_ && was_foreseen()) {
    const Prediction& prediction = slot(tick);
    return match_.close(prediction.flags,
                        tick < head_ ? std::optional(prediction.copy) : std::nullopt);
  }
  effort_.rollback_depth = std::max(effort_.rollback_depth, head_ - tick + 1);
  if (auto stepped = step_open_tick(); !stepped) return stepped;
  return match_.close(match_.instance().requests().flags);
}

Expected<std::string> Predictor::confirm_corrupted(Bytes record, std::uint64_t seed) {
  if (auto opened = match_.open(record); !opened) return opened.error();
  if (auto stepped = step_open_tick(); !stepped) return stepped.error();
  Expected<std::string> field = flip_a_bit(match_.instance(), seed);
  if (auto closed = match_.close(match_.instance().requests().flags); !closed)
    return closed.error();
  return field;
}

bool Predictor::was_foreseen() const {
  const Prediction& prediction = slot(confirmed());
  const TickMessages& messages = match_.timeline().messages();
  // Only this client's own commands are predicted, and they land in order: if the senders are
  // right, so are the commands.
  return prediction.inputs == match_.timeline().inputs() && messages.leaves.empty() &&
         messages.joins.empty() &&
         std::ranges::equal(prediction.commanding_seats, messages.commands, {}, {},
                            &BackstepCommand::seat) &&
         !match_.instance().game().has(BACKSTEP_GAME_LIGHT_PREDICTION);
}

Expected<> Predictor::rewind_to(Tick tick) {
  if (head_ == tick) return {};
  if (revised_ == Revised::not_at_all) {
    if (auto copied = copy_head(predictions_.size(), revision_.before); !copied) return copied;
    revision_.tick = head_;
    revised_ = Revised::partly;
  }
  head_ = tick;
  events_->retract();
  return match_.instance().restore(slot(tick).copy);
}

Expected<> Predictor::step_open_tick() {
  if (auto rewound = rewind_to(confirmed() - 1); !rewound) return rewound;
  ++head_;
  ++effort_.steps;
  if (auto stepped = match_.step(events_); !stepped) return stepped;
  return note_stepped();
}

Expected<> Predictor::copy_head(std::size_t index, Bytes& copy) {
  auto* const storage = reinterpret_cast<std::uint8_t*>(&copies_[index * lines_per_copy_]);
  const Expected<std::size_t> size = match_.instance().copy(storage);
  if (!size) return size.error();
  copy = {storage, *size};
  return {};
}

Expected<> Predictor::note_stepped() {
  if (revised_ == Revised::not_at_all || head_ != revision_.tick) return {};
  revised_ = Revised::fully;
  return copy_head(predictions_.size() + 1, revision_.after);
}

Expected<> Predictor::predict(const LocalSeats& local) {
  GameInstance& instance = match_.instance();
  Prediction& before = slot(head_);
  if (auto copied = copy_head(index_of(head_), before.copy); !copied) return copied;

  Prediction& next = slot(head_ + 1);
  next.inputs = head_ == confirmed() ? match_.timeline().inputs() : before.inputs;
  next.inputs.predict();
  messages_.clear();
  local.predict(match_.timeline(), ++head_, next.inputs, messages_);
  next.commanding_seats.clear();
  for (const BackstepCommand& command : messages_.commands)
    next.commanding_seats.push_back(command.seat);

  ++effort_.steps;
  Expected<> stepped = instance.step(head_, next.inputs, messages_, true, events_);
  next.flags = instance.requests().flags;
  return stepped ? note_stepped() : stepped;
}

const void* Predictor::flat_state(Tick tick) const {
  const GameInstance& instance = match_.instance();
  const BackstepGame& game = instance.game().table();
  if (game.flat_size == 0 || tick < confirmed() || tick > head_) return nullptr;
  return tick == head_ ? game.flat_state(instance.native()) : slot(tick).copy.data();
}

}  // namespace backstep
