#include "room/saved_game.hpp"

#include "replay/replay_player.hpp"

namespace backstep {

Expected<MatchPlan> plan_from_saved_game(GameHandle game, Expected<ReplayFile> file) {
  if (!file) return file.error();
  Expected<ReplayPlayer> player = ReplayPlayer::create(std::move(game), *std::move(file));
  if (!player) return player.error();
  if (auto sought = player->seek(player->file().last_tick()); !sought) return sought.error();
  const Match& match = player->match();
  if (match.timeline().flags().finished) {
    return Error{ErrorCode::invalid_argument, "the saved match has finished, so it cannot go on"};
  }
  return MatchPlan{.options = player->file().header().setup.options,
                   .saved_snapshot = {match.snapshot().begin(), match.snapshot().end()}};
}

}  // namespace backstep
