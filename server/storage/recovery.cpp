#include "server/storage/recovery.hpp"

#include <algorithm>

#include <backstep/math/fnv.hpp>

#include "base/byte_io.hpp"
#include "replay/replay_player.hpp"

namespace backstep {
namespace {

/// A second death in a match's game code within this much play is no coincidence.
constexpr Duration probation = std::chrono::seconds{10};

std::uint64_t fingerprint_of(const GameIdentity& game) {
  Fnv64 hash;
  hash.add(game.name).add(game.version).add(game.build);
  for (const Buffer& schema : game.schemas) hash.add(text_of(schema));
  return hash.value();
}

class Recovery {
 public:
  Recovery(const DataFolder& folder, GameHandle game, Archive& archive, EventLog& log)
      : folder_(folder), game_(std::move(game)), archive_(archive), log_(log) {}

  /// Moves what the ring holds into the files, which then need it no more.
  Expected<> absorb(const RingContents& remains) {
    for (const MatchId match : folder_.unfinished_matches()) {
      if (const Expected<ReplayFile> replay = open_replay(match)) archive_.reopen(match, *replay);
    }
    bool complete = remains.complete;
    for (const Buffer& lane : remains.lanes) {
      complete &= read_entries(lane, [&](MatchId match, const JournalEntry& entry) {
        // A new replay would be labelled with this game.
        const bool begins = std::holds_alternative<journal_entry::Begin>(entry);
        if (remains.same_game || !begins) archive_.add(match, entry);
      });
    }
    if (auto flushed = archive_.flush(); !flushed) return flushed;

    for (const MatchId match : folder_.unfinished_matches()) {
      const Expected<ReplayFile> replay = open_replay(match);
      if (!replay || replay->end()) continue;
      if (!complete || replay->damage() || archive_.has_gap(match)) {
        archive_.note_epoch(match, replay->header().setup.epoch + 1);
      }
    }
    return archive_.flush();
  }

  /// Sets aside each suspect that was one a moment of play ago.
  Expected<> judge(const std::vector<MatchId>& suspects) {
    for (const MatchId match : folder_.unfinished_matches()) {
      if (std::ranges::count(suspects, match) == 0) continue;
      const Expected<ReplayFile> replay = open_replay(match);
      if (!replay) continue;
      const std::optional<Tick> before = archive_.note_crash(match, replay->last_tick());
      if (before && replay->last_tick() - *before < game_->ticks_in(probation)) {
        set_aside(result_so_far(match, *replay), "it crashed the server again on resuming");
      }
    }
    return archive_.flush();
  }

  /// Nothing if the match has ended, or cannot go on.
  std::optional<RecoveredRoom> replay_to_end(MatchId id) {
    Expected<ReplayFile> replay = open_replay(id);
    if (!replay) return set_aside({.match = std::uint64_t(id)}, replay.error().message);
    MatchResult result = result_so_far(id, *replay);
    const ReplayHeader header = replay->header();
    const std::optional<MatchEnd> end = replay->end();
    if (std::error_code unknown; std::filesystem::exists(folder_.result(id), unknown)) {
      return archive_.set_aside(result), std::nullopt;  // Only its notes were left.
    }
    Expected<ReplayPlayer> player = play(*std::move(replay));
    if (!player) return set_aside(std::move(result), player.error().message);

    const Match& match = player->match();
    if (end || match.timeline().flags().finished) {
      result.hash = match.hash();
      result.end = end.value_or(MatchEnd{match.tick(), match.timeline().digest(),
                                         EndReason::finished, match.instance().requests().result});
      return archive_.add(id, result), std::nullopt;
    }
    const Bytes snapshot = match.snapshot();
    return RecoveredRoom{header.room, {header.setup, {snapshot.begin(), snapshot.end()}}};
  }

 private:
  [[nodiscard]] Expected<ReplayFile> open_replay(MatchId match) const {
    return ReplayFile::open(folder_.replay(match), ReplayFile::OnDamage::stop);
  }

  [[nodiscard]] Expected<ReplayPlayer> play(ReplayFile replay) const {
    const std::string was = replay.header().game.build;
    if (const std::string& is = game_->identity().build; was != is) {
      return Error{ErrorCode::incompatible,
                   "the game's build has changed from \"" + was + "\" to \"" + is + '"'};
    }
    Expected<ReplayPlayer> player = ReplayPlayer::create(game_, std::move(replay));
    if (!player) return player;
    // The last tick is stepped rather than loaded, as only a step gives the game's result.
    Expected<> played = player->seek(player->file().last_tick() - 1);
    while (played && !player->at_end()) played = player->advance();
    if (!played) return played.error();
    return player;
  }

  static MatchResult result_so_far(MatchId match, const ReplayFile& replay) {
    return {.match = std::uint64_t(match),
            .room = replay.header().room,
            .end = {.tick = replay.last_tick()}};
  }

  std::nullopt_t set_aside(MatchResult result, const std::string& why) {
    log_.write(Severity::error, "match_set_aside",
               {{"room", result.room},
                {"match", hash_text(result.match)},
                {"error", why},
                {"replay", folder_.replay(MatchId{result.match}).string()}});
    result.end.reason = EndReason::stopped;
    result.failure = "set aside: " + why;
    archive_.set_aside(result);
    return std::nullopt;
  }

  const DataFolder& folder_;
  GameHandle game_;
  Archive& archive_;
  EventLog& log_;
};

}  // namespace

Expected<Recovered> recover(const DataFolder& folder, const GameHandle& game, Archive& archive,
                            EventLog& log, const ServerOptions& options) {
  const std::uint64_t fingerprint = fingerprint_of(game->identity());
  const RingContents remains = RingFile::salvage(folder.ring(), fingerprint);
  Recovery recovery(folder, game, archive, log);
  if (auto absorbed = recovery.absorb(remains); !absorbed) return absorbed.error();

  Expected<RingFile> ring =
      RingFile::create(folder.ring(), fingerprint, options.threads, options.journal_bytes);
  if (!ring) return ring.error();
  if (auto judged = recovery.judge(remains.suspects); !judged) return judged.error();

  Recovered recovered{*std::move(ring)};
  RingBuffer lane = recovered.ring.lane(0);
  for (const MatchId match : folder.unfinished_matches()) {
    lane.set_running(match);
    if (auto room = recovery.replay_to_end(match)) recovered.rooms.push_back(*std::move(room));
  }
  lane.set_running({});
  if (auto flushed = archive.flush(); !flushed) return flushed.error();
  return recovered;
}

}  // namespace backstep
