#include "client-sdk/core/prediction/predictor.hpp"

#include <algorithm>

#include "base/copy_bytes.hpp"

namespace backstep {
namespace {

constexpr std::size_t max_copy_bytes = std::size_t{512} << 20;

/// Besides those of the predicted ticks: the confirmed tick's copy, the snapshots, and a revision.
constexpr std::int64_t spare_buffers = 1 + Predictor::kept_ticks + 2;

std::size_t largest_form(const GameInstance& instance) {
  return std::max<std::size_t>({instance.copy_capacity(), instance.state_capacity(), 1});
}

}  // namespace

Predictor::Predictor(Match match, std::int64_t max_depth, EventTracker& events)
    : match_(std::move(match)),
      events_(&events),
      max_depth_(std::min(
          max_depth, static_cast<std::int64_t>(max_copy_bytes / largest_form(match_.instance())))),
      inputs_(match_.instance().game().table()),
      pool_(static_cast<std::size_t>(max_depth_ + spare_buffers),
            match_.timeline().max_saved_size(), largest_form(match_.instance())),
      predictions_(
          std::bit_ceil(static_cast<std::size_t>(std::max<std::int64_t>(max_depth_, 1) + 1))) {}

Expected<> Predictor::load(Bytes snapshot) {
  events_->retract();
  forget_revision();
  Expected<> restored = match_.restore(snapshot);
  head_ = loaded_ = confirmed();
  for (Prediction& prediction : predictions_) prediction.copy.reset();
  kept_ = {};
  if (restored) element(kept_, loaded_).snapshot = match_.snapshot();
  return restored;
}

std::optional<Bytes> Predictor::snapshot(Tick tick) const {
  if (tick < oldest_kept() || tick > confirmed()) return std::nullopt;
  const Bytes kept = element(kept_, tick).snapshot;
  return kept.empty() ? std::nullopt : std::optional(kept);  // After a failure, it may be.
}

Expected<> Predictor::confirm(Bytes record) {
  if (auto opened = match_.open(record); !opened) return opened;
  const Tick tick = confirmed();
  const bool is_edited = editor_ != nullptr && editor_->edits(tick);
  if (tick <= head_ && was_foreseen() && !is_edited) return close_open_tick(slot(tick).flags);
  effort_.rollback_depth = std::max(effort_.rollback_depth, head_ - tick + 1);
  if (auto stepped = step_open_tick(); !stepped) return stepped;
  if (is_edited) {
    slot(tick).copy.reset();
    if (auto edited = editor_->edit(tick, match_.instance()); !edited) return edited;
  }
  return close_open_tick(match_.instance().requests().flags);
}

bool Predictor::was_foreseen() const {
  const Prediction& prediction = slot(confirmed());
  const Bytes inputs = match_.timeline().inputs().bytes();
  const TickMessages& messages = match_.timeline().messages();
  // Only this client's own commands are predicted, and they land in order: if the senders are
  // right, so are the commands.
  return prediction.inputs_size == inputs.size() &&
         std::equal(inputs.begin(), inputs.end(),
                    prediction.copy.with_head(inputs.size()).begin()) &&
         messages.leaves.empty() && messages.joins.empty() &&
         std::ranges::equal(prediction.commanding_seats, messages.commands, {}, {},
                            &BackstepCommand::seat) &&
         !match_.instance().game().has(BACKSTEP_GAME_LIGHT_PREDICTION);
}

Expected<> Predictor::rewind_to(Tick tick) {
  if (head_ == tick) return {};
  if (!revision_.before) revision_ = {.tick = head_, .before = slot(head_).copy};
  for (; head_ > tick; head_ = head_ - 1) slot(head_).copy.reset();
  events_->retract();
  return match_.instance().restore(slot(tick).copy.state());
}

Expected<> Predictor::step_open_tick() {
  if (auto rewound = rewind_to(confirmed() - 1); !rewound) return rewound;
  ++head_;
  ++effort_.steps;
  if (auto stepped = match_.step(events_); !stepped) return stepped;
  return revision_.before && head_ == revision_.tick ? copy_head() : Expected<>{};
}

Expected<> Predictor::close_open_tick(MatchFlags flags) {
  const Tick tick = confirmed();
  slot(tick - 1).copy.reset();
  Kept& forgotten = element(kept_, tick - kept_ticks);
  forgotten.owner.reset();
  forgotten.snapshot = {};

  const GameInstance& instance = match_.instance();
  const Lease& copy = slot(tick).copy;
  Kept& kept = element(kept_, tick);
  if (!instance.is_flat()) {
    if (auto copied = copy ? Expected<>{} : copy_head(); !copied) return copied;
    kept.owner = copy;
  } else {
    kept.owner = pool_.take();
    std::uint8_t* const out = kept.owner.state().data();
    const Expected<std::size_t> size =
        copy ? instance.save_flat(copy.state(), out) : instance.save(out);
    if (!size) return size.error();
    kept.owner.trim(*size);
  }
  match_.close_in_place(flags, kept.owner.with_head(match_.timeline().saved_size()));
  kept.snapshot = match_.snapshot();
  return {};
}

Expected<> Predictor::copy_head() {
  Lease& copy = slot(head_).copy = pool_.take();
  const Expected<std::size_t> size = match_.instance().copy(copy.state().data());
  if (!size) return size.error();
  copy.trim(*size);
  if (revision_.before && head_ == revision_.tick) revision_.after = copy;
  return {};
}

Expected<> Predictor::predict(LocalSeats& local) {
  if (head_ == confirmed()) {
    if (auto copied = slot(head_).copy ? Expected<>{} : copy_head(); !copied) return copied;
    inputs_ = match_.timeline().inputs();
  }
  if (auto guessed = guarded("predict", [&] { inputs_.predict(); }); !guessed) return guessed;
  messages_.clear();
  const bool after_hold = head_flags().held;
  local.predict(match_.timeline(), ++head_, after_hold, inputs_, messages_);

  GameInstance& instance = match_.instance();
  ++effort_.steps;
  if (auto stepped = instance.step(head_, inputs_, messages_, true, events_); !stepped) {
    return stepped;
  }
  if (auto copied = copy_head(); !copied) return copied;

  Prediction& made = slot(head_);
  const Bytes inputs = inputs_.bytes();
  made.flags = instance.requests().flags;
  made.inputs_size = inputs.size();
  copy_bytes(inputs, made.copy.with_head(inputs.size()));
  made.commanding_seats.clear();
  for (const BackstepCommand& command : messages_.commands) {
    made.commanding_seats.push_back(command.seat);
  }
  return {};
}

std::optional<RawRevision> Predictor::revision() const {
  if (!revision_.after) return std::nullopt;
  return RawRevision{revision_.tick, revision_.before.state(), revision_.after.state()};
}

const void* Predictor::flat_state(Tick tick) const {
  const GameInstance& instance = match_.instance();
  if (!instance.is_flat() || tick < confirmed() || tick > head_) return nullptr;
  return tick == head_ ? instance.flat_state() : slot(tick).copy.state().data();
}

}  // namespace backstep
