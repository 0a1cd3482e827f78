#include "server/storage/recovery.hpp"

#include <algorithm>

#include "server/storage/migration.hpp"

namespace backstep {
namespace {

/// A second death in a match's game code within this much play is no coincidence.
constexpr std::chrono::seconds probation{10};

/// Flushes everything. The files of matches that have ended can wait. A replay that fails for a
/// cause of its own is given up on, so that it keeps no other match from going on.
Expected<> settle(MatchStore& store) {
  const MatchStore::Flushed flushed = store.flush(MatchStore::Scope::all);
  if (flushed.can_play_on) return {};
  if (flushed.error->cause == DiskError::Cause::full) {
    return Error{ErrorCode::io,
                 flushed.error->message + " (free some space, or see --keep-replays)"};
  }
  if (!flushed.is_committed) return *flushed.error;
  store.drop_unwritten_ticks();
  return store.commit() ? Expected<>{} : *flushed.error;
}

/// Moves the rings' ticks to the replays, and says whether it could read them all.
bool absorb(MatchStore& store, const std::vector<Buffer>& buffers) {
  // A match that has moved between workers has its ticks in several rings.
  std::multimap<std::pair<MatchId, Tick>, RingEntry> entries;
  bool is_whole = true;
  for (const Buffer& buffer : buffers) {
    is_whole &= read_entries(buffer, [&](const RingEntry& entry) {
      entries.insert({{entry.match, entry.tick}, entry});
    });
  }
  std::optional<MatchId> reopened;
  for (const auto& [place, entry] : entries) {
    if (std::exchange(reopened, entry.match) != entry.match) store.reopen_replay(entry.match);
    store.add(entry);
  }
  return is_whole;
}

/// Begins a new epoch for each match that may have sent ticks that its replay lacks.
void begin_epochs(MatchStore& store, const DataFolder& folder, bool ring_is_complete) {
  for (auto [id, match] : std::map(store.unfinished())) {
    const Expected<ReplayFile> file = open_replay(folder, id);
    ReplayWriter* const replay = store.reopen_replay(id);
    if (!file || replay == nullptr) continue;
    MatchSetup& setup = match.room.setup;
    setup.epoch = std::max(setup.epoch, file->header().setup.epoch);
    if (!ring_is_complete || match.lost_ticks || file->damage() || replay->in_gap())
      setup.begin_epoch();
    if (setup.epoch != file->header().setup.epoch) replay->begin_epoch(setup.epoch);
    match.lost_ticks = false;
    store.put(std::move(match));
  }
}

/// Notes that a server whose workers were threads died in the match's game code. Fails if it did so
/// a moment of play ago too.
Expected<> note_crash(MatchStore& store, UnfinishedMatch match, Tick tick) {
  const std::int64_t probation_ticks = probation.count() * match.game->identity.tick_rate;
  const std::optional<Tick> before = std::exchange(match.crashed_at, tick);
  store.put(std::move(match));
  if (!before || tick - *before >= probation_ticks) return {};
  return Error{ErrorCode::game_failed, "it crashed the server again on resuming"};
}

/// Only the store knows whether a fleet's match has gone on elsewhere, and has its result.
Expected<> check_fleet_mark(const DataFolder& folder, const MatchStore& store, bool in_fleet) {
  const Path mark = folder.fleet_mark();
  if (in_fleet == folder.disk().status(mark).has_value()) return {};
  if (in_fleet) {
    const DiskResult<> created = folder.create(mark);
    return created ? Expected<>{} : Error{ErrorCode::io, created.error().message};
  }
  if (!store.unfinished().empty()) {
    return Error{
        ErrorCode::refused,
        "the data folder has unfinished matches of a fleet, which may have gone on elsewhere: "
        "start with its --store, or delete " +
            mark.string() + " to play them here all the same"};
  }
  folder.disk().remove(mark);
  return {};
}

}  // namespace

Expected<Checkpoint> read_checkpoint(RoomRecord room, ReplayFile& file, std::int64_t hidden_ticks) {
  const Tick wanted = file.last_tick() - std::max<std::int64_t>(hidden_ticks, 1);
  std::size_t first = file.chapters().size() - 1;
  while (file.chapters()[first].first > wanted && file.chapters()[first].follows) --first;

  const ReplayFile::Chapter chapter = file.chapters()[first];
  Expected<Buffer> snapshot = file.read_snapshot(chapter);
  if (!snapshot) return snapshot.error();
  Checkpoint checkpoint{
      .room = std::move(room), .snapshot = *std::move(snapshot), .from_start = first == 0};
  for (Tick tick = chapter.first + 1; tick <= file.last_tick(); ++tick) {
    const Expected<StoredTick> stored = file.read_tick(tick);
    if (!stored) return stored.error();
    checkpoint.ticks.push_back({{stored->record.begin(), stored->record.end()}, stored->digest});
  }
  if (file.end()) checkpoint.ending = file.end()->reason;
  return checkpoint;
}

Expected<Recovered> recover(const DataFolder& folder, std::span<const GameRef> hosted,
                            const StorageSettings& settings, EventLog& log) {
  auto opened = MatchStore::open(folder, log, settings.posts_results);
  if (!opened) return opened.error();
  MatchStore& store = **opened;
  if (auto fits = check_fleet_mark(folder, store, settings.in_fleet); !fits) return fits.error();
  RingContents left = RingFile::salvage(folder.disk(), folder.ring(), folder.other_rings());
  migrate_from_version_1(folder, hosted, store, left);
  for (const auto& [id, match] : store.unfinished()) store.reopen_replay(id);
  if (settings.in_fleet) store.results().leave_polling_to_the_fleet();
  prune(store, settings.retention, log);  // Before anything that needs space.

  left.complete &= absorb(store, left.buffers);
  store.end_reopened_replays();
  if (auto settled = settle(store); !settled) return settled.error();
  begin_epochs(store, folder, left.complete);
  if (auto settled = settle(store); !settled) return settled.error();

  // Only now does nothing depend on what the last run left.
  Expected<RingFile> ring = RingFile::create(folder.disk(), folder.ring(), settings.ring_bytes);
  if (!ring) return ring.error();
  if (auto synced = ring->sync(); !synced) return synced.error();
  for (const Path& other : folder.other_rings()) folder.disk().remove(other);
  remove_version_1_files(folder);

  Recovered recovered;
  for (auto [id, match] : std::map(store.unfinished())) {
    Expected<ReplayFile> file = open_replay(folder, id);
    match.game = game_of(file, hosted);
    store.set_game(id, match.game);
    const Tick last = file ? file->last_tick() : Tick{};
    Expected<> fit = file ? Expected<>{} : file.error();
    const auto noted_as = left.version == 1 ? std::uint64_t(id) : std::uint64_t(match.room.id);
    if (fit && std::ranges::count(left.suspects, noted_as) > 0)
      fit = note_crash(store, match, last);
    if (fit && file->end() && file->end()->reason == EndReason::game_failed)
      fit = game_failed_on_server();
    const std::int64_t hidden_ticks =
        settings.spectator_delay * match.game->identity.tick_rate / std::chrono::seconds{1};
    Expected<Checkpoint> checkpoint =
        fit ? read_checkpoint(match.room, *file, hidden_ticks) : fit.error();
    if (checkpoint) {
      recovered.rooms.push_back({match.game, *std::move(checkpoint)});
    } else if (settings.in_fleet && !(file && file->end())) {
      recovered.stranded.push_back({match.game, match.room, {id, last, checkpoint.error()}});
    } else {
      store.set_aside(id, last, checkpoint.error().message);
    }
  }
  if (auto settled = settle(store); !settled) return settled.error();
  recovered.journal = std::make_unique<Journal>(*std::move(ring), *std::move(opened),
                                                settings.spectator_delay, folder, log);
  for (const auto& [game, checkpoint] : recovered.rooms)
    recovered.journal->adopt(checkpoint, game->identity.tick_rate);
  return recovered;
}

}  // namespace backstep
