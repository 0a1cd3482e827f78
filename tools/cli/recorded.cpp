#include "tools/cli/recorded.hpp"

#include <array>
#include <ctime>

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

Expected<GameHandle> open_recorded_game(const GameFlags& flags, const GameIdentity& recorded) {
  if (flags.game.empty() && find_example(recorded.name) == nullptr) {
    return Error{ErrorCode::invalid_argument,
                 "its game is '" + recorded.name + "': give that game's library with --game"};
  }
  const auto table = find_game(flags.game.empty() ? recorded.name : flags.game);
  if (!table) return table.error();
  return LoadedGame::open(*table, flags.game_data);
}

Expected<ReplayPlayer> open_replay(const std::string& path, const GameFlags& flags) {
  Expected<ReplayFile> file = ReplayFile::open(path, ReplayFile::OnDamage::defer);
  if (!file) return file.error();
  const Expected<GameHandle> game = open_recorded_game(flags, file->header().game);
  if (!game) return game.error();
  return ReplayPlayer::create(*game, *std::move(file));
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
