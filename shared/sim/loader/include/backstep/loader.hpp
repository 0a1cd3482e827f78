#pragma once

#include <string>

#include <backstep/error.hpp>
#include <backstep/game.h>

namespace backstep {

/// Loads a game's module, as backstep_add_game() makes it, and returns its table.
///
///     const auto game = backstep::load_game("pong.so");
///     if (!game) return complain(game.error().message);
///     auto server = backstep::Server::start(*game, {});
///
/// `path` is UTF-8, and is never looked for in the system's library folders. The module stays
/// loaded for the rest of the process, so the table's functions stay valid. Loading runs the
/// module's code, so load only what you trust. The error is `not_found` if there is no such file.
Expected<BackstepGame> load_game(const std::string& path);

}  // namespace backstep
