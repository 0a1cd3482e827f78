#include "tools/cli/crash_command.hpp"

#include <iostream>

namespace backstep::cli {
namespace {

/// Flushed, since the process may not live to do that.
void say(const std::string& line) { std::cout << printable(line) << '\n' << std::flush; }

/// From the first tick rather than the nearest snapshot, as a leak or a spoilt cache builds up over
/// a whole match. But a `load` that fails was given the newest snapshot.
Expected<> play_up_to(const FatalCall& fatal, ReplayPlayer& player) {
  if (fatal.call == GameCall::load) return player.seek(player.file().last_tick());
  while (!player.at_end()) {
    if (auto advanced = player.advance(); !advanced) return advanced;
  }
  return {};
}

/// It also destroys the match and frees its data, as either may be what fails.
Expected<> repeat_with(const GameHandle& game, const std::string& path) {
  Expected<ReplayFile> file = ReplayFile::open(path, ReplayFile::OnDamage::defer);
  if (!file) return file.error();
  if (!file->fatal_call()) return Error{ErrorCode::io, "the file has changed since it was opened"};
  const FatalCall fatal = *file->fatal_call();
  say("Playing up to tick " + std::to_string(file->last_tick().number) + ".");
  Expected<ReplayPlayer> player = ReplayPlayer::create(game, *std::move(file));
  if (!player) return player.error();
  if (auto played = play_up_to(fatal, *player); !played) return played;
  say("Repeating the fatal call: " + std::string(to_string(fatal.call)) + ", at tick " +
      std::to_string(fatal_tick(player->file()).number) + ".");
  return player->match().repeat(fatal);
}

Expected<> repeat_with_each_build(const ReplayFlags& flags, const ReplayHeader& header) {
  // A build that only mends the crash has the same digests as the one that crashed.
  const auto builds =
      find_builds(flags.game.games, header, plays_replay(flags.file), BuildsWanted::all);
  if (!builds) return builds.error();
  for (const Build& build : *builds) {
    say("Using the build '" + build.name + "'.");
    if (auto repeated = repeat_with(build.game, flags.file); !repeated) return repeated;
  }
  return {};
}

Expected<> repeat_fatal_call(const ReplayFlags& flags) {
  const Expected<ReplayFile> file = ReplayFile::open(flags.file, ReplayFile::OnDamage::defer);
  if (!file) return file.error();
  if (!file->fatal_call()) {
    return Error{ErrorCode::not_found,
                 "the replay has no fatal call; only the server's replay of a match that ended as "
                 "game_failed has one"};
  }
  if (!flags.game.games.empty()) return repeat_with_each_build(flags, file->header());
  const Expected<GameHandle> game = open_recorded_game(flags.game, file->header(), {});
  return game ? repeat_with(*game, flags.file) : game.error();
}

}  // namespace

Expected<> run_replay_crash(const ReplayFlags& flags) {
  if (auto repeated = repeat_fatal_call(flags); !repeated)
    return about(flags.file, repeated.error());
  say("Nothing failed. Either this build has mended the fault, or the fault needs something that a "
      "replay does not hold, such as the server's memory limit.");
  return {};
}

}  // namespace backstep::cli
