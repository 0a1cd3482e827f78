#include "server/storage/match_store.hpp"

#include <algorithm>

#include "server/storage/results/results.hpp"

namespace backstep {
namespace {

/// What the log keeps free for each unfinished match, for its record to become a result.
constexpr std::size_t result_reserve = 16 << 10;

KeyValueLog::Key key_of(MatchId match) {
  return {KeyValueLog::Space::unfinished_matches, std::uint64_t(match)};
}

void note_error(MatchStore::Flushed& flushed, const DiskResult<>& outcome) {
  if (outcome) return;
  if (!flushed.error || outcome.error().cause == DiskError::Cause::full)
    flushed.error = outcome.error();
}

}  // namespace

Error cannot_store(const std::string& why) {
  return {ErrorCode::room_full, "the server cannot store another match: " + why};
}

Expected<std::unique_ptr<MatchStore>> MatchStore::open(const DataFolder& folder, EventLog& log,
                                                       bool posts_results) {
  Expected<KeyValueLog> rooms = KeyValueLog::open(folder.disk(), folder.log());
  if (!rooms) return rooms.error();
  std::unique_ptr<MatchStore> store(new MatchStore(folder, log, *std::move(rooms), posts_results));
  for (const auto& [key, value] : store->log_.entries(KeyValueLog::Space::unfinished_matches)) {
    // One that makes no sense is still owed a result, which it gets when it is set aside.
    UnfinishedMatch match = decode_unfinished_match(value).value_or(UnfinishedMatch{});
    match.room.setup.id = MatchId{key.id};
    store->unsettled_[MatchId{key.id}] = {match.room.id, match.room.name};
    store->unfinished_[MatchId{key.id}] = std::move(match);
  }
  return store;
}

MatchStore::MatchStore(const DataFolder& folder, EventLog& log, KeyValueLog rooms,
                       bool posts_results)
    : folder_(&folder),
      events_(&log),
      log_(std::move(rooms)),
      results_(folder, log_, log, posts_results) {}

// Changes

void MatchStore::open_match(RoomRecord room, GameRef game, Bytes snapshot) {
  begin_replay({game->identity, room.setup, room.name, folder_->disk().unix_seconds()}, snapshot);
  openings_.insert(room.setup.id);
  put({.room = std::move(room), .game = std::move(game)});
}

void MatchStore::begin_replay(const ReplayHeader& header, Bytes snapshot) {
  replays_.insert_or_assign(header.setup.id, ReplayWriter::begin(*folder_, header, snapshot));
  has_new_names_ = true;
}

void MatchStore::put(UnfinishedMatch match) {
  const MatchId id = match.room.setup.id;
  log_.put(key_of(id), encode(match));
  const std::scoped_lock lock(mutex_);
  unsettled_[id] = {match.room.id, match.room.name};
  unfinished_[id] = std::move(match);
}

void MatchStore::discard(MatchId match) {
  if (unfinished_.erase(match) == 0) return;
  log_.erase(key_of(match));
  openings_.erase(match);
  replays_.erase(match);
  failing_.erase(match);
  folder_->disk().remove(folder_->replay(match));
  const std::scoped_lock lock(mutex_);
  unsettled_.erase(match);
}

void MatchStore::import(UnfinishedMatch match, Buffer replay) {
  const MatchId id = match.room.setup.id;
  if (const Expected<ReplayFile> file = ReplayFile::from_bytes(replay)) {
    replays_.insert_or_assign(id, ReplayWriter::copy(*folder_, *file, std::move(replay)));
    has_new_names_ = true;
    imports_.insert(id);
  }
  put(std::move(match));
}

void MatchStore::release(MatchId match, bool keeps_replay) {
  const auto replay = replays_.find(match);
  if (keeps_replay && replay != replays_.end() && unfinished_.contains(match)) {
    const Path part = folder_->replay_part(match, unfinished_.at(match).room.setup.term);
    static_cast<void>(replay->second.write());  // What the disk has taken is still worth having.
    if (folder_->disk().rename(folder_->replay(match), part)) {
      events_->write_limited(Severity::warning, "replay_split",
                             {{"match", DataFolder::name(match)}, {"part", part.string()}});
      if (on_recorded) on_recorded(part);
    }
  }
  discard(match);
}

void MatchStore::update(RoomRecord room) {
  const auto found = unfinished_.find(room.setup.id);
  if (found == unfinished_.end()) return;
  const auto replay = replays_.find(room.setup.id);
  if (replay != replays_.end() && room.setup.epoch > found->second.room.setup.epoch) {
    replay->second.begin_epoch(room.setup.epoch);
  }
  UnfinishedMatch changed = found->second;
  changed.room = std::move(room);
  put(std::move(changed));
}

void MatchStore::end(MatchResult result, std::optional<FatalCall> fatal_call) {
  Ending ending{MatchId{result.match}, result.end, std::move(fatal_call)};
  store_result(std::move(result), std::move(ending));
}

void MatchStore::set_aside(MatchId match, Tick tick, const std::string& why) {
  const auto found = unfinished_.find(match);
  if (found == unfinished_.end()) return;
  const RoomRecord& room = found->second.room;
  MatchResult result = set_aside_result(room, tick, why);
  if (const auto replay = replays_.find(match);
      replay != replays_.end() && replay->second.earlier_end()) {
    result.end = *replay->second.earlier_end();
    result.failure.clear();
    return store_result(result, {match});
  }
  store_result(result, {.match = match,
                        .set_aside = {{"room", room.name},
                                      {"match", DataFolder::name(match)},
                                      {"error", why},
                                      {"replay", folder_->replay(match).string()}}});
}

void MatchStore::end_as(std::string text) {
  const MatchResult result = *parse_result(text);
  Ending ending{MatchId{result.match}};
  if (!was_set_aside(result)) ending.end = result.end;
  store_text(std::move(text), std::move(ending));
}

void MatchStore::store_result(MatchResult result, Ending ending) {
  const auto match = unfinished_.find(ending.match);
  if (match == unfinished_.end()) return;
  result.replay_url = folder_->url_of(folder_->replay(ending.match));
  store_text(result_json(result, *match->second.game), std::move(ending));
}

void MatchStore::store_text(std::string text, Ending ending) {
  const auto match = unfinished_.extract(ending.match);
  if (!match) return;
  log_.erase(key_of(ending.match));
  results_.add(ending.match, match.mapped().room.id, std::move(text));
  endings_.push_back(std::move(ending));
}

void MatchStore::add(const RingEntry& entry) {
  if (const auto replay = replays_.find(entry.match); replay != replays_.end())
    replay->second.add(entry);
}

// Writing

MatchStore::Flushed MatchStore::flush(Scope scope) {
  Flushed flushed;
  // A replay's ticks go before its result, so that the two agree after a power cut.
  std::set<MatchId> due = std::exchange(imports_, {});
  due.insert(openings_.begin(), openings_.end());
  for (const Ending& ending : endings_) due.insert(ending.match);
  if (scope == Scope::all) {
    for (const auto& [match, replay] : replays_) due.insert(match);
  }
  write_replays(due, flushed);
  refuse_unstorable_openings(flushed);

  // This one write opens the new matches, and gives the ended ones their results.
  const DiskResult<> committed = commit_log();
  note_error(flushed, committed);
  flushed.is_committed = flushed.can_play_on = bool(committed);
  if (committed) {
    for (const MatchId match : std::exchange(openings_, {})) {
      flushed.opened.emplace_back(match, Expected<>{});
    }
    finish_endings(flushed);
    for (const MatchId match : due) {
      if (!unfinished_.contains(match) && !failing_.contains(match)) replays_.erase(match);
    }
  } else if (!openings_.empty()) {
    while (!openings_.empty()) refuse_opening(*openings_.begin(), committed.error(), flushed);
    commit();  // The write that failed may have reached the disk all the same.
  }

  for (const auto& [match, error] : failing_) {
    note_error(flushed, error);
    flushed.can_play_on &= !unfinished_.contains(match);
  }
  for (const MatchId match : std::set(still_recording_)) {
    if (is_recording(match)) continue;
    still_recording_.erase(match);
    if (on_recorded) on_recorded(folder_->replay(match));
  }
  flushed.has_every_tick = scope == Scope::all && failing_.empty() && flushed.is_committed;
  return flushed;
}

void MatchStore::write_replays(const std::set<MatchId>& matches, Flushed& flushed) {
  for (const MatchId match : matches) failing_.erase(match);
  for (const auto step : {&ReplayWriter::write, &ReplayWriter::sync}) {
    for (const MatchId match : matches) {
      const auto replay = replays_.find(match);
      if (replay == replays_.end() || failing_.contains(match)) continue;
      if (const DiskResult<> done = (replay->second.*step)(); !done) failing_[match] = done.error();
    }
  }
  if (has_new_names_) {
    const DiskResult<> synced = folder_->disk().sync(folder_->replays());
    has_new_names_ = !synced;
    note_error(flushed, synced);
    if (!synced) {
      for (const MatchId match : openings_) failing_.emplace(match, synced.error());
    }
  }
  give_up_on_lost_replays();
}

void MatchStore::give_up_on_lost_replays() {
  using enum DiskError::Cause;
  for (const auto& [match, error] : std::map(failing_)) {
    if (openings_.contains(match) || (error.cause != missing && error.cause != too_large)) continue;
    events_->write_limited(Severity::error, "file_lost",
                           {{"match", DataFolder::name(match)}, {"error", error.message}});
    replays_.erase(match);
    failing_.erase(match);
    note_lost_ticks(match);
  }
}

void MatchStore::note_lost_ticks(MatchId match) {
  const auto found = unfinished_.find(match);
  if (found == unfinished_.end()) return;
  found->second.lost_ticks = true;
  put(found->second);
}

DiskResult<> MatchStore::commit_log() {
  results_.save();
  return log_.commit();
}

void MatchStore::refuse_opening(MatchId match, const DiskError& error, Flushed& flushed) {
  note_error(flushed, error);
  flushed.opened.emplace_back(match, cannot_store(error.message));
  discard(match);
}

void MatchStore::refuse_unstorable_openings(Flushed& flushed) {
  // A match is taken on only with the space for its result.
  const DiskResult<> reserved = log_.reserve(unfinished_.size() * result_reserve);
  for (const MatchId match : std::set(openings_)) {
    if (const auto failure = failing_.extract(match)) {
      refuse_opening(match, failure.mapped(), flushed);
    } else if (!reserved) {
      refuse_opening(match, reserved.error(), flushed);
    }
  }
}

void MatchStore::finish_endings(Flushed& flushed) {
  results_.publish();
  std::set<MatchId> ended;
  std::vector<Ending> endings = std::exchange(endings_, {});
  for (const auto& [match, end, fatal_call, set_aside] : endings) {
    const auto replay = replays_.find(match);
    if (end && replay != replays_.end()) replay->second.end(*end, fatal_call);
    ended.insert(match);
    still_recording_.insert(match);
    flushed.ended.push_back(match);
    const std::scoped_lock lock(mutex_);
    unsettled_.erase(match);
  }
  // Until a result is filed, recovery knows to look at whether its replay has its end.
  write_replays(ended, flushed);
  note_error(flushed, results_.file());
  for (Ending& ending : endings) {
    if (!ending.set_aside.empty())
      events_->write(Severity::error, "match_set_aside", std::move(ending.set_aside));
  }
}

void MatchStore::drop_unwritten_ticks() {
  for (const auto& [match, error] : std::exchange(failing_, {})) {
    if (unfinished_.contains(match)) {
      replays_.at(match).drop_unwritten();
      note_lost_ticks(match);
    } else {
      replays_.erase(match);
    }
    events_->write_limited(
        Severity::error, "journal_full",
        {{"match", DataFolder::name(match)}, {"error", "ticks go unrecorded: " + error.message}});
  }
}

std::vector<Path> MatchStore::finished_replays() const {
  std::vector<Path> files = folder_->disk().list(folder_->replays());
  std::erase_if(files, [this](const Path& file) {
    const std::string name = file.stem();
    const std::size_t dash = name.find('-');  // In a part.
    const std::optional<std::uint64_t> id = parse_number(name.substr(0, dash), 16);
    return !id || file.extension() != ".replay" ||
           (dash == std::string::npos && is_recording(MatchId{*id}));
  });
  std::ranges::sort(files);
  return files;
}

std::size_t MatchStore::prune_replays(Duration age) {
  Disk& disk = folder_->disk();
  const std::int64_t newest = disk.unix_seconds() - age / std::chrono::seconds{1};
  std::size_t deleted = 0;
  for (const Path& replay : finished_replays()) {
    const std::optional<Disk::FileStatus> status = disk.status(replay);
    if (!status || status->modified > newest || folder_->awaits_upload(replay) ||
        !disk.remove(replay))
      continue;
    ++deleted;
    if (disk.status(folder_->upload_receipt(replay))) disk.remove(folder_->upload_receipt(replay));
  }
  return deleted;
}

// Recovery

ReplayWriter* MatchStore::reopen_replay(MatchId match) {
  auto found = replays_.find(match);
  if (found == replays_.end()) {
    const Expected<ReplayFile> file = open_replay(*folder_, match);
    if (!file || file->header().setup.id != match) return nullptr;
    found = replays_.emplace(match, ReplayWriter::reopen(*folder_, *file)).first;
    has_new_names_ = true;
  }
  return &found->second;
}

void MatchStore::end_reopened_replays() {
  for (const MatchId match : results_.unfiled()) reopen_replay(match);
  for (auto& [match, replay] : replays_) {
    if (unfinished_.contains(match)) continue;
    still_recording_.insert(match);
    const Expected<MatchResult> result = results_.result(match);
    if (result && !was_set_aside(*result)) replay.end(result->end);
  }
}

// Any thread

std::optional<RoomId> MatchStore::room_of(MatchId match, const std::string& name) const {
  {
    const std::scoped_lock lock(mutex_);
    if (const auto found = unsettled_.find(match); found != unsettled_.end()) {
      return found->second.name == name ? std::optional(found->second.id) : std::nullopt;
    }
  }
  const Expected<MatchResult> result = results_.result(match);
  return result && result->room == name ? results_.room_of(match) : std::nullopt;
}

std::optional<Expected<message::Outcome>> MatchStore::find_outcome(
    const OutcomeQuery& query) const {
  {
    const std::scoped_lock lock(mutex_);
    const bool is_unsettled = query.match ? unsettled_.contains(*query.match)
                                          : std::ranges::count(std::views::values(unsettled_),
                                                               query.room_id, &RoomOfMatch::id) > 0;
    if (is_unsettled) return std::nullopt;
  }
  const std::optional<MatchId> match =
      query.match ? query.match : results_.last_match_of(query.room_id);
  if (!match) return unknown_match();
  const Expected<MatchResult> result = results_.result(*match);
  if (!result && result.error().code == ErrorCode::io) return std::nullopt;
  if (!result || result->room != query.room) return unknown_match();
  return message::Outcome{*match, result->end};
}

}  // namespace backstep
