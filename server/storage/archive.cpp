#include "server/storage/archive.hpp"

#include <algorithm>
#include <sstream>

#include "base/byte_io.hpp"
#include "room/host/room_events.hpp"
#include "server/storage/results.hpp"
#include "sim/match/timeline.hpp"

// A match's notes hold what its replay does not, as lines of a word and three numbers:
// "player ID SEAT TICK", and "crash 0 0 TICK".

namespace backstep {
namespace {

constexpr std::size_t max_notes_size = 1 << 20;

void write_note(GrowingFile& notes, const std::string& word, const MatchResult::Player& about) {
  notes.append(bytes_of(word + ' ' + player_text(about.player) + ' ' +
                        std::to_string(about.seat.index) + ' ' +
                        std::to_string(about.joined.number) + '\n'));
}

/// False if the player is on the list already, or the list is full.
bool enlist(std::vector<MatchResult::Player>& players, const MatchResult::Player& player) {
  const bool listed = std::ranges::any_of(players, [&](const MatchResult::Player& other) {
    return other.player == player.player && other.seat == player.seat;
  });
  if (listed || players.size() >= room_event::MatchEnded::max_players) return false;
  players.push_back(player);
  return true;
}

}  // namespace

void Archive::reopen(MatchId match, const ReplayFile& replay) {
  const Expected<std::string> file = read_small_file(folder_->notes(match), max_notes_size);
  const std::string notes = file ? file->substr(0, file->rfind('\n') + 1) : "";
  OpenMatch open{.encoder = ReplayEncoder::resume(replay.last_tick()),
                 .last_snapshot = replay.chapters().back().first,
                 .replay = {folder_->replay(match), replay.whole_size()},
                 .notes = {folder_->notes(match), notes.size()},
                 .earlier_game = replay.header().game};
  std::istringstream lines(notes);
  std::string word;
  std::uint64_t player = 0;
  unsigned seat = 0;
  for (Tick tick; lines >> word >> player >> seat >> tick.number;) {
    if (word == "player") enlist(open.players, {PlayerId{player}, seat_at(seat), tick});
    if (word == "crash") open.crashed_at = tick;
  }
  if (replay.end()) open.has_gap = true;  // Nothing may follow its end.
  open_.emplace(match, std::move(open));
}

void Archive::add(MatchId match, const JournalEntry& entry) {
  const auto found = open_.find(match);
  OpenMatch* const open = found != open_.end() ? &found->second : nullptr;
  std::visit([&, this](const auto& typed) { this->add(match, open, typed); }, entry);
}

void Archive::add(MatchId id, OpenMatch* match, const journal_entry::Begin& begin) {
  std::error_code unknown;
  const std::optional<SnapshotView> first = view_snapshot(begin.snapshot);
  if (match != nullptr || !first || std::filesystem::exists(folder_->result(id), unknown)) return;
  const ReplayHeader header{game_->identity(), begin.setup, begin.room, begin.unix_seconds};
  OpenMatch open{.encoder = ReplayEncoder::start(header, begin.snapshot),
                 .last_snapshot = first->tick,
                 .replay = {folder_->replay(id), 0},
                 .notes = {folder_->notes(id), 0}};
  write_note(open.notes, "begin", {.joined = first->tick});
  open_.emplace(id, std::move(open));
  begun_.insert(id);
}

void Archive::add(MatchId /*id*/, OpenMatch* match, const journal_entry::Sealed& sealed) {
  if (match == nullptr || sealed.tick <= match->encoder.last_tick()) return;
  match->has_gap = !match->encoder.tick(sealed.tick, sealed.record, sealed.digest);
}

void Archive::add(MatchId /*id*/, OpenMatch* match, const journal_entry::Snapshot& entry) {
  const std::optional<SnapshotView> view = view_snapshot(entry.snapshot);
  if (match == nullptr || !view) return;
  if (view->tick <= match->last_snapshot || view->tick < match->encoder.last_tick()) return;
  match->encoder.snapshot(entry.snapshot);
  match->last_snapshot = view->tick;
  match->has_gap = false;
}

void Archive::add(MatchId /*id*/, OpenMatch* match, const MatchResult::Player& player) {
  if (match != nullptr && enlist(match->players, player)) {
    write_note(match->notes, "player", player);
  }
}

void Archive::add(MatchId id, OpenMatch* match, const MatchResult& result) {
  if (match != nullptr && !match->has_gap && !results_.contains(id) &&
      match->encoder.last_tick() == result.end.tick) {
    match->encoder.end(result.end);
  }
  set_aside(result);
}

void Archive::set_aside(const MatchResult& result) {
  const MatchId id{result.match};
  const auto [kept, is_first] = results_.emplace(id, result);
  if (!is_first) return;
  // The notes also know who played before the match was resumed.
  const auto open = open_.find(id);
  kept->second.players = open != open_.end() ? open->second.players : decltype(result.players){};
  for (const MatchResult::Player& player : result.players) enlist(kept->second.players, player);
}

void Archive::note_epoch(MatchId match, std::uint32_t epoch) {
  OpenMatch& open = open_.at(match);
  open.encoder.epoch(epoch);
  open.has_gap = false;
}

std::optional<Tick> Archive::note_crash(MatchId match, Tick tick) {
  OpenMatch& open = open_.at(match);
  write_note(open.notes, "crash", {.joined = tick});
  return std::exchange(open.crashed_at, tick);
}

bool Archive::has_gap(MatchId match) const { return open_.at(match).has_gap; }

bool Archive::covers(Scope scope, MatchId match) const {
  return scope == Scope::all || begun_.contains(match);
}

Expected<> Archive::flush(Scope scope) {
  for (auto& [id, match] : open_) {
    if (covers(scope, id)) match.replay.append(match.encoder.take());
  }
  if (auto wrote = for_each_file(scope, &GrowingFile::write); !wrote) return wrote;
  if (auto synced = for_each_file(scope, &GrowingFile::sync); !synced) return synced;
  if (!begun_.empty()) {
    for (const Path& folder : {folder_->journal(), folder_->replays()}) {
      if (auto synced = sync_path(folder); !synced) return synced;
    }
    begun_.clear();
  }
  return scope == Scope::all ? write_results() : Expected<>{};
}

Expected<> Archive::for_each_file(Scope scope, Expected<> (GrowingFile::*action)()) {
  for (auto at = open_.begin(); at != open_.end();) {
    Expected<> done;
    if (covers(scope, at->first)) {
      done = (at->second.notes.*action)();
      if (done) done = (at->second.replay.*action)();
    }
    if (!done && !is_past_help(done.error(), at->first)) return done;
    at = done ? std::next(at) : open_.erase(at);
  }
  return {};
}

Expected<> Archive::write_results() {
  for (; !results_.empty(); results_.erase(results_.begin())) {
    const auto& [id, result] = *results_.begin();
    const auto open = open_.find(id);
    const bool is_earlier = open != open_.end() && open->second.earlier_game;
    const GameIdentity& game = is_earlier ? *open->second.earlier_game : game_->identity();
    const std::string json = result_json(result, game, game_->schema(Part::result));
    const Expected<> wrote = write_once(folder_->result(id), bytes_of(json));
    if (!wrote && !is_past_help(wrote.error(), id)) return wrote;
    std::error_code absent;
    std::filesystem::remove(folder_->notes(id), absent);
    open_.erase(id);
  }
  return {};
}

bool Archive::is_past_help(const Error& error, MatchId match) const {
  if (error.code == ErrorCode::io) return false;
  log_->write_limited(Severity::error, "file_lost",
                      {{"match", DataFolder::name(match)}, {"error", error.message}});
  return true;
}

}  // namespace backstep
