#include "examples/catalog.hpp"

#include <array>
#include <filesystem>

#include <dlfcn.h>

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

Expected<const BackstepGame*> load_library(const std::string& path) {
  std::error_code error;
  // With a bare file name, dlopen would search the system's folders instead of this one.
  const std::filesystem::path file = std::filesystem::canonical(path, error);
  if (error) {
    return Error{ErrorCode::io, "there is no game '" + path +
                                    "': give the path of a game's shared library, or one of " +
                                    example_game_names()};
  }
  void* const library = dlopen(file.c_str(), RTLD_NOW | RTLD_LOCAL);
  if (library == nullptr) {
    // NOLINTNEXTLINE(concurrency-mt-unsafe): glibc keeps the message for each thread.
    return Error{ErrorCode::io, "cannot load the game '" + path + "': " + dlerror()};
  }
  const auto entry = reinterpret_cast<decltype(&backstep_game)>(dlsym(library, "backstep_game"));
  const BackstepGame* const game = entry != nullptr ? entry() : nullptr;
  if (game == nullptr) {
    return Error{
        ErrorCode::invalid_argument,
        "'" + path +
            "' exports no game: put BACKSTEP_EXPORT_GAME(YourGame) in one of its source files"};
  }
  return game;
}

}  // namespace

const BackstepGame* find_example(const std::string& name) {
  for (const BackstepGame* game : example_games()) {
    if (name == game->name) return game;
  }
  return nullptr;
}

Expected<const BackstepGame*> find_game(const std::string& name_or_path) {
  if (const BackstepGame* example = find_example(name_or_path)) return example;
  return load_library(name_or_path);
}

std::string example_game_names() {
  std::string names;
  for (const BackstepGame* game : example_games()) {
    names += (names.empty() ? "" : ", ") + std::string(game->name);
  }
  return names;
}

}  // namespace backstep
