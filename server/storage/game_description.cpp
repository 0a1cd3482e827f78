#include "server/storage/game_description.hpp"

namespace backstep {

GameDescription describe(const LoadedGame& game) {
  return {game.identity(), game.schema(Part::state), game.schema(Part::result),
          game.table().min_players, game.has(BACKSTEP_GAME_GLOBALS)};
}

GameRef game_of(const Expected<ReplayFile>& replay, std::span<const GameRef> hosted) {
  if (!replay) return hosted.empty() ? std::make_shared<GameDescription>() : hosted.front();
  const GameIdentity& recorded = replay->header().game;
  for (const GameRef& game : hosted) {
    if (fingerprint(game->identity) == fingerprint(recorded)) return game;
  }
  GameDescription game{recorded};
  if (Expected<Schema> result = Schema::decode(recorded.schema(Part::result)))
    game.result = *std::move(result);
  return std::make_shared<GameDescription>(std::move(game));
}

}  // namespace backstep
