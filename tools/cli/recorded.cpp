#include "tools/cli/recorded.hpp"

#include <array>
#include <ctime>
#include <iostream>

#include "examples/catalog.hpp"

namespace backstep::cli {
namespace {

std::string date_text(std::time_t unix_seconds) {
  std::tm date{};
  std::array<char, 32> text{};
  if (gmtime_r(&unix_seconds, &date) == nullptr) return "unknown";
  return {text.data(), std::strftime(text.data(), text.size(), "%FT%TZ", &date)};
}

}  // namespace

Expected<GameHandle> open_recorded_game(const GameFlags& flags, const ReplayHeader& recorded,
                                        const DigestCheck& check) {
  if (!flags.games.empty()) {
    const Expected<Build> build = choose_build(flags.games, recorded, check);
    if (!build) return build.error();
    return build->game;
  }
  const std::string& name = recorded.game.name;
  if (flags.game.empty() && find_example(name) == nullptr) {
    return Error{ErrorCode::invalid_argument,
                 "its game is '" + name +
                     "': give that game's library with --game, or a folder of builds with --games"};
  }
  const auto table = find_game(flags.game.empty() ? name : flags.game);
  if (!table) return table.error();
  return LoadedGame::open(*table, flags.game_data);
}

Expected<Build> choose_build(const std::string& games, const ReplayHeader& recorded,
                             const DigestCheck& check) {
  const auto builds = find_builds(games, recorded, check, BuildsWanted::first);
  if (!builds) return builds.error();
  std::cerr << "backstep: using the build '" << printable(builds->front().name) << "'\n";
  return builds->front();
}

DigestCheck plays_replay(const std::string& path) {
  return [path](const GameHandle& game) -> Expected<> {
    Expected<ReplayFile> file = ReplayFile::open(path, ReplayFile::OnDamage::defer);
    if (!file) return file.error();
    Expected<ReplayPlayer> player = ReplayPlayer::create(game, *std::move(file));
    return player ? verify(*player) : player.error();
  };
}

Expected<ReplayPlayer> open_replay(const std::string& path, const GameFlags& flags) {
  Expected<ReplayFile> file = ReplayFile::open(path, ReplayFile::OnDamage::defer);
  if (!file) return file.error();
  const Expected<GameHandle> game = open_recorded_game(flags, file->header(), plays_replay(path));
  if (!game) return game.error();
  return ReplayPlayer::create(*game, *std::move(file));
}

Tick fatal_tick(const ReplayFile& file) {
  return file.fatal_call()->in_tick ? file.last_tick() + 1 : file.last_tick();
}

Error about(const std::string& path, const Error& error) {
  return {error.code, path + ": " + error.message};
}

Row describe(const ReplayHeader& header) {
  return {{"game", header.game.name},
          {"version", std::uint64_t{header.game.version}},
          {"room", header.room},
          {"match", hash_text(std::uint64_t(header.setup.id))},
          {"epoch", std::uint64_t{header.setup.epoch}},
          {"options", header.setup.options},
          {"date", date_text(header.unix_seconds)}};
}

}  // namespace backstep::cli
