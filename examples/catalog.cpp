#include "examples/catalog.hpp"

#include <array>

#include <backstep/loader.hpp>

#include "examples/arena/arena.hpp"
#include "examples/ballistics/ballistics.hpp"
#include "examples/duel/duel.hpp"
#include "examples/ported/ported.h"
#include "examples/rts/rts.hpp"
#include "examples/synthetic/synthetic.hpp"

namespace backstep {
namespace {

auto example_games() {
  return std::array{
      &game_table<arena::Arena>(), &game_table<ballistics::Ballistics>(),
      &game_table<duel::Duel>(),   &ported_game,
      &game_table<rts::Rts>(),     &synthetic::game(),
  };
}

}  // namespace

const BackstepGame* find_example(const std::string& name) {
  for (const BackstepGame* game : example_games()) {
    if (name == game->name) return game;
  }
  return nullptr;
}

Expected<BackstepGame> find_game(const std::string& name_or_path) {
  if (const BackstepGame* example = find_example(name_or_path)) return *example;
  Expected<BackstepGame> loaded = load_game(name_or_path);
  if (loaded || loaded.error().code != ErrorCode::not_found) return loaded;
  return Error{ErrorCode::not_found, "there is no game '" + name_or_path +
                                         "': give the path of a game's shared library, or one of " +
                                         example_game_names()};
}

std::string example_game_names() {
  std::string names;
  for (const BackstepGame* game : example_games()) {
    names += (names.empty() ? "" : ", ") + std::string(game->name);
  }
  return names;
}

}  // namespace backstep
