#include "replay/replay_player.hpp"

#include <algorithm>

namespace backstep {
namespace {

/// The checksums were good, so the fault lies in the game rather than in the file.
Error diverged(const ReplayPlayer& player, const std::string& what) {
  const std::string& recorded = player.file().header().game.build;
  const std::string& ours = player.match().instance().game().identity().build;
  const std::string advice = recorded == ours
                                 ? "the game's code has changed, or is not deterministic"
                                 : "it was recorded by '" + recorded + "', and this is '" + ours +
                                       "'; play it with the build that recorded it";
  return {ErrorCode::incompatible, "this build computes another " + what + " at tick " +
                                       std::to_string(player.tick().number) +
                                       " than the replay has: " + advice};
}

Expected<> verify_snapshot(ReplayPlayer& player) {
  ReplayFile& file = player.file();
  const ReplayFile::Chapter& chapter = file.chapters()[file.chapter_at(player.tick())];
  if (chapter.first != player.tick() || !chapter.follows) return {};
  const Expected<Buffer> snapshot = file.read_snapshot(chapter);
  if (!snapshot) return snapshot.error();
  if (std::ranges::equal(*snapshot, player.match().snapshot())) return {};
  return Error{ErrorCode::damaged, "the replay's snapshot of tick " +
                                       std::to_string(chapter.first.number) +
                                       " is not what its inputs lead to"};
}

Expected<> verify_end(const ReplayPlayer& player) {
  const std::optional<MatchEnd>& end = player.file().end();
  if (!end || end->tick != player.tick()) return {};
  if (end->digest != player.match().timeline().digest()) {
    return Error{ErrorCode::damaged, "the replay's final digest is not that of its last tick"};
  }
  const ReplayFile::Chapter& last = player.file().chapters().back();
  const bool stepped = last.follows || last.first < last.last;
  if (end->reason == EndReason::finished && stepped &&
      end->result != player.match().instance().requests().result) {
    return diverged(player, "result");
  }
  return {};
}

}  // namespace

Expected<Match> create_match_for(GameHandle game, const ReplayHeader& header) {
  if (auto mismatch = describe_mismatch(game->identity(), "this build", header.game, "the file")) {
    return Error{ErrorCode::incompatible, *std::move(mismatch)};
  }
  Expected<GameData> data = game->load_data(header.setup.options);
  if (!data) return data.error();
  if (data->fingerprint != header.setup.data_fingerprint) {
    return Error{ErrorCode::incompatible,
                 header.game.name + ": the game's data files are not those of the recorded match"};
  }
  return Match::create(std::move(game), *std::move(data), header.setup.options);
}

Expected<ReplayPlayer> ReplayPlayer::create(GameHandle game, ReplayFile file) {
  Expected<Match> match = create_match_for(std::move(game), file.header());
  if (!match) return match.error();
  ReplayPlayer player(std::move(file), *std::move(match));
  if (const Expected<> loaded = player.load(0); !loaded) return loaded.error();
  return player;
}

Expected<> ReplayPlayer::load(std::size_t chapter) {
  sound_ = false;
  const Expected<Buffer> snapshot = file_.read_snapshot(file_.chapters()[chapter]);
  if (!snapshot) return snapshot.error();
  if (auto restored = match_.restore(*snapshot); !restored) return restored;
  sound_ = true;
  return {};
}

Expected<> ReplayPlayer::seek(Tick tick) {
  const std::size_t index = file_.chapter_at(tick);
  const ReplayFile::Chapter& chapter = file_.chapters()[index];
  const Tick target = std::clamp(tick, chapter.first, chapter.last);
  if (!sound_ || match_.tick() < chapter.first || match_.tick() > target) {
    if (auto loaded = load(index); !loaded) return loaded;
  }
  while (match_.tick() < target) {
    if (auto advanced = advance(); !advanced) return advanced;
  }
  return {};
}

bool ReplayPlayer::at_gap() const {
  return !at_end() && tick() == file_.chapters()[file_.chapter_at(tick())].last;
}

Expected<> ReplayPlayer::advance(EventSink* events) {
  assert(sound_ && !at_end());
  if (at_gap()) return load(file_.chapter_at(tick()) + 1);
  sound_ = false;
  const Expected<StoredTick> stored = file_.read_tick(tick() + 1);
  if (!stored) return stored.error();
  if (auto advanced = match_.advance(stored->record, events); !advanced) return advanced;
  if (static_cast<std::uint32_t>(match_.timeline().digest()) != stored->digest) {
    return diverged(*this, "state");
  }
  sound_ = true;
  return {};
}

Expected<> verify(ReplayPlayer& player, const std::function<void(const Match&)>& on_tick) {
  if (auto rewound = player.seek(player.file().first_tick()); !rewound) return rewound;
  for (;;) {
    if (on_tick) on_tick(player.match());
    if (auto verified = verify_snapshot(player); !verified) return verified;
    if (player.at_end()) return verify_end(player);
    if (auto advanced = player.advance(); !advanced) return advanced;
  }
}

}  // namespace backstep
