#include "tools/check/traces.hpp"

#include <algorithm>

#include "sim/match/timeline.hpp"
#include "sim/state/diff.hpp"

namespace backstep {
namespace {

using Verdict = TraceComparison::Verdict;

/// Empty if either file lacks the state.
Expected<StateDiff> diff_at(Tick tick, ReplayFile& a, ReplayFile& b, std::size_t max_fields) {
  const Expected<Schema> schema = Schema::decode(a.header().game.schema(Part::state));
  if (!schema) return schema.error();
  const Expected<Buffer> in_a = snapshot_of(a, tick);
  if (!in_a) return in_a.error();
  const Expected<Buffer> in_b = snapshot_of(b, tick);
  if (!in_b) return in_b.error();
  if (in_a->empty() || in_b->empty()) return StateDiff{};
  return diff_states(*schema, view_snapshot(*in_a)->state, view_snapshot(*in_b)->state, max_fields);
}

}  // namespace

bool has_tick(const ReplayFile& file, Tick tick) {
  const ReplayFile::Chapter& chapter = file.chapters()[file.chapter_at(tick - 1)];
  return chapter.first < tick && tick <= chapter.last;
}

Expected<Buffer> snapshot_of(ReplayFile& file, Tick tick) {
  const ReplayFile::Chapter& chapter = file.chapters()[file.chapter_at(tick)];
  return chapter.first == tick ? file.read_snapshot(chapter) : Buffer{};
}

Expected<TraceComparison> compare_traces(ReplayFile& a, ReplayFile& b, std::size_t max_fields) {
  if (auto mismatch =
          describe_mismatch(a.header().game, "the first file", b.header().game, "the second")) {
    return Error{ErrorCode::incompatible, *std::move(mismatch)};
  }
  const Tick first = std::max(a.first_tick(), b.first_tick());
  const auto both_have = [&](Tick tick) { return has_tick(a, tick) && has_tick(b, tick); };
  if (!both_have(first + 1)) {
    return Error{ErrorCode::invalid_argument,
                 "there is no tick to compare: one of the files lacks tick " +
                     std::to_string(first.number + 1)};
  }
  Expected<StateDiff> diff = diff_at(first, a, b, max_fields);
  if (!diff) return diff.error();
  if (diff->total > 0) return TraceComparison{Verdict::states_differ, first, first, *diff};

  Tick tick = first;
  while (both_have(tick + 1)) {
    const Expected<StoredTick> in_a = a.read_tick(++tick);
    if (!in_a) return in_a.error();
    const Expected<StoredTick> in_b = b.read_tick(tick);
    if (!in_b) return in_b.error();
    if (!std::ranges::equal(in_a->record, in_b->record)) {
      return TraceComparison{Verdict::inputs_differ, first, tick};
    }
    if (in_a->digest == in_b->digest) continue;
    diff = diff_at(tick, a, b, max_fields);
    if (!diff) return diff.error();
    return TraceComparison{
        Verdict::states_differ, first, tick, *diff, {{in_a->digest, in_b->digest}}};
  }
  return TraceComparison{Verdict::agree, first, tick};
}

}  // namespace backstep
