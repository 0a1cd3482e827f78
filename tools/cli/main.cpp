// The `backstep` program's command line. Each command's work is in a file of its own.

#include <functional>
#include <iostream>
#include <map>
#include <memory>

#include <CLI/CLI.hpp>

#include "examples/catalog.hpp"
#include "text/number_flags.hpp"
#include "text/values.hpp"
#include "tools/cli/bot_command.hpp"
#include "tools/cli/check_command.hpp"
#include "tools/cli/crash_command.hpp"
#include "tools/cli/diff_command.hpp"
#include "tools/cli/fresh_process.hpp"
#include "tools/cli/key_commands.hpp"
#include "tools/cli/replay_command.hpp"
#include "tools/cli/sim_command.hpp"

namespace backstep::cli {
namespace {

/// The command that was chosen, to be run once all the flags have been read.
using Action = std::function<Expected<>()>;

/// Adds a command, and returns it with the flags that its options are to fill in.
template <class Flags>
std::pair<CLI::App&, Flags&> add_command(CLI::App& parent, Action& action, const std::string& name,
                                         const std::string& description,
                                         Expected<> (*run)(const Flags&)) {
  auto flags = std::make_shared<Flags>();
  CLI::App& command = *parent.add_subcommand(name, description);
  command.callback([&action, flags, run] { action = [flags, run] { return run(*flags); }; });
  return {command, *flags};
}

void add_game_options(CLI::App& command, std::string& game, std::string& data_folder) {
  command.add_option("--game", game, "A game's shared library, or one of: " + example_game_names())
      ->capture_default_str();
  command.add_option("--game-data", data_folder, "The folder with the game's data files")
      ->capture_default_str();
}

CLI::Option* add_games_option(CLI::App& command, std::string& games) {
  return command
      .add_option("--games", games, "A folder of builds, in which to find the one that recorded it")
      ->excludes("--game", "--game-data");
}

void add_recorded_game_options(CLI::App& command, GameFlags& flags) {
  add_game_options(command, flags.game, flags.game_data);
  add_games_option(command, flags.games);
}

void add_play_options(CLI::App& command, PlayFlags& flags) {
  add_game_options(command, flags.game, flags.game_data);
  command.add_option("--options", flags.match_options, "The match's options: key=value,key=value");
  command.add_option(
      "--link", flags.links,
      std::string("A link for each player; the last serves the rest: ") + link_syntax);
  command.add_option("--outage", flags.outages, "Cuts a link: PLAYER:START:LENGTH, in seconds");
  const std::map<std::string, InputStyle> styles{
      {"game", InputStyle::game}, {"digital", InputStyle::digital}, {"analog", InputStyle::analog}};
  command
      .add_option_function<std::string>(
          "--inputs", [&flags, styles](const std::string& name) { flags.inputs = styles.at(name); },
          "The game's own bot (the default), or random presses or stick movements")
      ->check(CLI::IsMember(styles));
  command.add_option("--seed", flags.seed, "Of the random choices")->capture_default_str();
  command.add_flag("--json", flags.json, "Print one JSON object a line");
}

void add_bot(CLI::App& app, Action& action) {
  auto [command, flags] = add_command(app, action, "bot", "Play against a real server", run_bots);
  add_play_options(command, flags.play);
  command.add_option("--server", flags.server,
                     "HOST:PORT; by default the token's, or " + ServerOptions{}.listen);
  CLI::Option* const token =
      command.add_option("--token", flags.token_file, "A file with a connect token");
  command.add_option("--room", flags.room, "The room's name")->excludes(token);
  command.add_option("--protocol-id", flags.protocol_id, "As the server's")->excludes(token);
  command.add_option("--player", flags.player, "The first bot's id, to regain a seat")
      ->excludes(token);
  command.add_flag("--spectate", flags.spectate, "Watch without a seat");
  command.add_option("--count", flags.count, "How many bots")->check(CLI::Range(1, 100'000));
  command.add_option("--rooms", flags.rooms, "Spread them over this many rooms")
      ->check(CLI::Range(1, 100'000));
  const CLI::Range tick(std::int64_t{1}, std::int64_t{1} << 36);
  command
      .add_option("--ticks", flags.ticks,
                  "Play until this tick is confirmed, not to the match's end")
      ->check(tick);
  command
      .add_option("--corrupt-at", flags.corrupt_at,
                  "Flip a bit in the first bot's state of this tick")
      ->check(tick);
}

void add_key_commands(CLI::App& app, Action& action) {
  auto [keygen, keygen_flags] =
      add_command(app, action, "keygen", "Make a key for a server and its backend", run_keygen);
  keygen.add_option("-o,--out", keygen_flags.out, "A new file, in place of standard output");

  auto [command, flags] = add_command(app, action, "token", "Make a connect token", run_token);
  TokenRequest& request = flags.request;
  command.add_option("--key-file", flags.key_file, "The server's")->required();
  command.add_option("--server", request.servers, "IP:PORT, as the server advertises it")
      ->required();
  command.add_option("--protocol-id", request.protocol_id, "As the server's");
  command.add_option("--player", flags.player, "The player's id; by default random");
  command.add_option("--room", request.room, "The room's name");
  command.add_option("--options", request.match_options, "The match's, if this opens the room");
  command.add_option("--seat", flags.seat, "By default any")->check(CLI::Range(0, 254));
  command.add_option("--seats", flags.seats, "How many share the machine")->check(CLI::Range(1, 4));
  command.add_flag("--spectate", request.spectate, "Watch without a seat");
  command.add_option("--lifetime", flags.lifetime, "Seconds in which it can take a seat")
      ->capture_default_str();
  command.add_option("-o,--out", flags.out, "A file, in place of standard output");
  command.add_flag("--base64", flags.base64, "As text, in place of 2,048 raw bytes");

  auto [secret, secret_flags] = add_command(
      app, action, "secret", "Print the bearer token of a server's HTTP interface", run_secret);
  secret.add_option("--key-file", secret_flags.key_file, "The server's")->required();
}

void add_sim(CLI::App& app, Action& action) {
  auto [command, flags] = add_command(
      app, action, "sim", "Measure a match over modelled links, in virtual time", run_sim);
  add_play_options(command, flags.play);
  command.add_option("--players", flags.players, "How many")
      ->capture_default_str()
      ->check(CLI::Range(1, int{BACKSTEP_MAX_PLAYERS}));
  command.add_option("--seconds", flags.seconds, "How long")
      ->capture_default_str()
      ->check(CLI::Range(0.1, 1e6));
  command.add_option("--frame-rate", flags.frame_rate, "The clients'; by default the tick rate")
      ->check(CLI::Range(1.0, 1000.0));
  command
      .add_option("--frame-noise", flags.frame_noise_ms, "Each frame is up to this many ms late")
      ->check(CLI::Range(0.0, 1000.0));
  command.add_option("--sleep", flags.sleeps,
                     "Suspends a machine, and its clock: PLAYER:START:LENGTH, in seconds");
  command.add_option("--change-link", flags.link_changes, "Replaces a link: PLAYER:START:LINK");
}

void add_replay(CLI::App& app, Action& action) {
  CLI::App& replay = *app.add_subcommand("replay", "Look into a recorded match");
  replay.require_subcommand(1);
  const auto add = [&](const char* name, const char* description, auto run) {
    auto added = add_command(replay, action, name, description, run);
    added.first.add_option("file", added.second.file, "The replay")->required();
    return added;
  };
  auto [info, info_flags] = add("info", "Describe it, without the game", run_replay_info);
  info.add_flag("--json", info_flags.json, "Print one JSON object");

  auto [verify, verify_flags] =
      add("verify", "Resimulate it, and check every digest", run_replay_verify);
  add_recorded_game_options(verify, verify_flags.game);
  verify.add_option("--tick", verify_flags.tick, "Print this tick's hash, not the last one's");
  verify.add_flag("--json", verify_flags.json, "Print one JSON object");

  auto [show, show_flags] = add("show", "Print a tick's state as JSON", run_replay_show);
  add_recorded_game_options(show, show_flags.game);
  show.add_option("--tick", show_flags.tick, "By default the last");

  auto [crash, crash_flags] =
      add("crash", "Repeat the call that ended it, for a debugger to catch", run_replay_crash);
  add_recorded_game_options(crash, crash_flags.game);
}

void add_check(CLI::App& app, Action& action) {
  auto [command, flags] = add_command(
      app, action, "check", "Look for nondeterminism in a game, with no network", run_check);
  CheckOptions& options = flags.options;
  add_game_options(command, flags.game, options.data_folder);
  command.add_option("--options", options.match_options, "The match's: key=value,key=value");
  command.add_option("--seed", options.seed, "Of the match and its players")->capture_default_str();
  command.add_option("--players", options.players,
                     "By default " + std::to_string(CheckOptions::default_players) +
                         ", or as near as the game allows");
  command.add_flag("--random-inputs", options.random_inputs, "Even if the game has a bot");
  command.add_option("--replay", options.replay, "Play the inputs of this replay or trace")
      ->excludes("--options", "--seed", "--players", "--random-inputs");
  add_games_option(command, flags.games)->needs("--replay");
  command.add_option("--ticks", options.ticks,
                     "By default " + std::to_string(CheckOptions::default_seconds) +
                         " seconds of play, or the whole replay");
  command.add_option("--trace", options.trace, "Write every state to this file, for `diff A B`");
  command.add_flag("--in-process", flags.in_process, "Start no other process");
  command.add_flag("--json", flags.json, "Print one JSON object, then one for each field");

  auto [child, child_flags] =
      add_command(app, action, fresh_process_command, "", run_fresh_process);
  child.group("");
  child.add_option("game", child_flags.game.game)->required();
  child.add_option("game-data", child_flags.game.game_data)->required();
  child.add_option("trace", child_flags.trace)->required();
  child.add_option("last-tick", child_flags.last_tick)->required();
  child.add_option("out", child_flags.out)->required();
}

void add_diff(CLI::App& app, Action& action) {
  auto [command, flags] =
      add_command(app, action, "diff",
                  "Explain a desync report, or find where two traces first differ", run_diff);
  command.add_option("file", flags.file, "A report, whose tick --game runs again; or a trace")
      ->required();
  CLI::Option* const other =
      command.add_option("other", flags.other_trace, "The trace to compare the first with");
  add_recorded_game_options(command, flags.game);
  command.add_option("--replay", flags.replay,
                     "The match's replay, for a report without the server's states");
  other->excludes("--game", "--games", "--replay");
  command.add_option("--max-fields", flags.max_fields, "How many fields to list")
      ->capture_default_str()
      ->check(CLI::Range(0, 1'000'000));
  command.add_flag("--json", flags.json, "Print one JSON object, then one for each field");
}

}  // namespace
}  // namespace backstep::cli

int main(int argc, char** argv) {
  using namespace backstep::cli;
  CLI::App app("Tools for games on Backstep.", "backstep");
  app.set_version_flag("--version", BACKSTEP_VERSION);
  app.require_subcommand(1);
  Action action;
  add_bot(app, action);
  add_sim(app, action);
  add_key_commands(app, action);
  add_replay(app, action);
  add_check(app, action);
  add_diff(app, action);
  backstep::read_numbers_as_written(app);
  CLI11_PARSE(app, argc, argv);

  backstep::Expected<> outcome = action();
  if (outcome && !std::cout.flush()) {
    outcome = backstep::Error{backstep::ErrorCode::io, "could not write to standard output"};
  }
  if (!outcome) std::cerr << "backstep: " << backstep::printable(outcome.error().message) << '\n';
  return outcome ? 0 : 1;
}
