#include "replay/saved_game.hpp"

#include "replay/replay_encoder.hpp"
#include "replay/replay_player.hpp"

namespace backstep {

Buffer encode_saved_game(const GameIdentity& game, const MatchSetup& setup, Bytes snapshot) {
  return ReplayEncoder::start({.game = game, .setup = setup, .by_client = true}, snapshot).take();
}

Expected<SavedGame> load_saved_game(GameHandle game, Expected<ReplayFile> file) {
  if (!file) return file.error();
  Expected<ReplayPlayer> player = ReplayPlayer::create(std::move(game), *std::move(file));
  if (!player) return player.error();
  if (auto sought = player->seek(player->file().last_tick()); !sought) return sought.error();
  const Match& match = player->match();
  if (match.timeline().flags().finished) {
    return Error{ErrorCode::invalid_argument, "the saved match has finished, so it cannot go on"};
  }
  return SavedGame{.options = player->file().header().setup.options,
                   .snapshot = {match.snapshot().begin(), match.snapshot().end()}};
}

}  // namespace backstep
