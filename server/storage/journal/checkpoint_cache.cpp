#include "server/storage/journal/checkpoint_cache.hpp"

#include <algorithm>

#include <backstep/state_hash.hpp>

#include "base/byte_io.hpp"
#include "sim/match/timeline.hpp"

namespace backstep {
namespace {

/// Of those that begin within the span.
constexpr std::int64_t max_chapters = 4;

}  // namespace

void CheckpointCache::Chapter::append(Bytes record, std::uint32_t digest) {
  const std::array words{digest, static_cast<std::uint32_t>(record.size())};
  const auto head = std::bit_cast<std::array<std::uint8_t, sizeof words>>(words);
  ticks.insert(ticks.end(), head.begin(), head.end());
  ticks.insert(ticks.end(), record.begin(), record.end());
}

void CheckpointCache::put(Checkpoint checkpoint, std::int64_t span) {
  const SnapshotView view = *view_snapshot(checkpoint.snapshot);
  CachedMatch match{.room = checkpoint.room, .span = span, .last = checkpoint.last_tick()};
  if (checkpoint.ticks.empty()) match.hashes = {view.digest, state_hash(view.state)};
  match.chapters.push_back({view.tick, std::move(checkpoint.snapshot), {}, checkpoint.from_start});
  for (const auto& [record, digest] : checkpoint.ticks)
    match.chapters.back().append(record, digest);
  matches_.insert_or_assign(checkpoint.room.setup.id, std::move(match));
}

void CheckpointCache::update(const RoomRecord& room) {
  if (const auto found = matches_.find(room.setup.id); found != matches_.end())
    found->second.room = room;
}

void CheckpointCache::set_hashes(MatchId match, Hashes hashes) {
  const auto found = matches_.find(match);
  // A tick may have come in meanwhile, with newer ones.
  if (found != matches_.end() && !found->second.hashes) found->second.hashes = hashes;
}

void CheckpointCache::add(const RingEntry& entry) {
  const auto found = matches_.find(entry.match);
  if (found == matches_.end()) return;
  CachedMatch& match = found->second;
  std::deque<Chapter>& chapters = match.chapters;
  if (entry.kind == RingEntry::Kind::tick) {
    if (entry.tick != match.last + 1) return;
    chapters.back().append(entry.bytes, static_cast<std::uint32_t>(entry.digest));
  } else {
    const std::optional<SnapshotView> view = view_snapshot(entry.bytes);
    if (!view || view->tick != entry.tick || entry.tick < match.last || !is_plausible(entry.tick))
      return;
    if (entry.tick > match.last) chapters.clear();  // The ticks between were skipped.
    // A long span needs no more snapshots than a short one.
    if (chapters.empty() || entry.tick - chapters.back().first >= match.span / max_chapters)
      chapters.push_back({entry.tick, {entry.bytes.begin(), entry.bytes.end()}});
  }
  match.last = entry.tick;
  match.hashes = {entry.digest, entry.hash};
  while (chapters.size() > 1 && chapters[1].first <= match.last - match.span) chapters.pop_front();
}

std::optional<CheckpointCache::Latest> CheckpointCache::find(MatchId match) const {
  const auto found = matches_.find(match);
  if (found == matches_.end()) return std::nullopt;
  const CachedMatch& cached = found->second;
  const Chapter& first = cached.chapters.front();
  Latest latest{{.room = cached.room, .snapshot = first.snapshot, .from_start = first.is_the_start},
                cached.hashes};
  latest.checkpoint.ticks.reserve(static_cast<std::size_t>(cached.last - first.first));
  const auto add = [&latest](Tick /*tick*/, Bytes record, std::uint32_t digest) {
    latest.checkpoint.ticks.push_back({{record.begin(), record.end()}, digest});
  };
  return read_ticks(match, first.first, add) ? std::optional(std::move(latest)) : std::nullopt;
}

bool CheckpointCache::read_ticks(MatchId match, Tick last, const VisitTick& visit) const {
  const auto found = matches_.find(match);
  if (found == matches_.end()) return false;
  const std::deque<Chapter>& chapters = found->second.chapters;
  const auto later = std::ranges::upper_bound(chapters, last, {}, &Chapter::first);
  if (later == chapters.begin() || last > found->second.last) return false;
  for (const Chapter& chapter : std::ranges::subrange(later - 1, chapters.end())) {
    Tick tick = chapter.first;
    for (ByteReader in(chapter.ticks); !in.at_end();) {
      const auto digest = in.get<std::uint32_t>();
      const Bytes record = in.bytes(in.get<std::uint32_t>());
      if (++tick > last) visit(tick, record, digest);
    }
  }
  return true;
}

}  // namespace backstep
