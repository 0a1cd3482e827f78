#include "server/app/arguments.hpp"

#include <iostream>

#include <CLI/CLI.hpp>

#include "examples/catalog.hpp"
#include "server/app/config_file.hpp"
#include "server/app/near_miss.hpp"
#include "text/number_flags.hpp"
#include "text/values.hpp"

namespace backstep {
namespace {

using namespace std::chrono_literals;

constexpr std::string_view variable_prefix = "BACKSTEP_";

/// Declares flags, each of which can also be given in the environment and the config file.
class Flags {
 public:
  Flags(CLI::App& app, std::string group) : app_(app), group_(std::move(group)) {}

  template <class T>
  CLI::Option* add(const std::string& name, T& value, const std::string& help) {
    if constexpr (std::same_as<T, bool>) {
      return finish(app_.add_flag(name, value, help));
    } else {
      return finish(app_.add_option(name, value, help))->capture_default_str();
    }
  }

  /// A number of `unit`s, which may have a fraction.
  template <class T>
  CLI::Option* add(const std::string& name, T& value, Duration unit, const std::string& help) {
    const auto set = [&value, unit](double count) {
      value = std::chrono::duration_cast<Duration>(count * unit);
    };
    CLI::Option* const option = finish(app_.add_option_function<double>(name, set, help));
    if constexpr (std::same_as<T, Duration>) option->default_str(std::to_string(value / unit));
    // Each option has a tighter limit of its own. This one keeps the Duration from overflowing.
    const auto most = static_cast<double>(Duration::max() / 2 / unit);
    return option->check(CLI::Range(0.0, most).description(""))->type_name("NUMBER");
  }

  template <class Size>
  CLI::Option* add_size(const std::string& name, Size& value, const std::string& help) {
    // CLI11 would let a negative number wrap around, and read one with a leading zero as octal.
    const auto check_digits = [](const std::string& text) {
      const bool plain = text == "0" || text.find_first_of("123456789") == 0;
      return plain ? "" : "'" + text + "' is not a size, like 4096 or 32MiB";
    };
    return add(name, value, help)
        ->transform(CLI::AsSizeValue(false).description(""))
        ->transform(CLI::Validator(check_digits, ""))
        ->type_name("SIZE");
  }

 private:
  CLI::Option* finish(CLI::Option* option) {
    std::string variable = std::string(variable_prefix) + option->get_lnames().front();
    for (char& c : variable) c = c == '-' ? '_' : static_cast<char>(std::toupper(c));
    return option->envname(variable)->group(group_);
  }

  CLI::App& app_;
  std::string group_;
};

void declare_basics(CLI::App& app, Arguments& arguments) {
  ServerOptions& options = arguments.server;
  Flags flags(app, "Options");
  flags.add("--game", arguments.game, example_game_names() + ", or the path of a shared library");
  flags.add("--games", arguments.games,
            "Or a folder with a build in each subfolder: game.so and its data");
  flags.add("--game-data", options.game_data, "The folder of the game's data files");
  flags.add("--listen", options.listen, "The UDP address; port 0 picks a free one");
  flags.add("--data-dir", options.data_dir, "Where replays, results and desync reports go");
  flags.add("--http", options.http, "Serves health, metrics and rooms at this address");
  flags.add("--store", options.store, "Joins the fleet that shares this store: redis://HOST:PORT");
  flags.add("--agones-port", options.agones_port, "The REST port of an Agones sidecar")
      ->envname("AGONES_SDK_HTTP_PORT");
  flags.add("--threads", options.threads, "How many workers share each build's rooms");
  flags.add("--in-process", arguments.in_process, "Runs the workers as threads, as for a debugger");
  app.add_option_function<std::string>(
         "--log-format",
         [&options](const std::string& name) {
           options.log_format = name == "json" ? LogFormat::json : LogFormat::text;
         },
         "How lines are written to standard output")
      ->check(CLI::IsMember({"text", "json"}))
      ->envname("BACKSTEP_LOG_FORMAT")
      ->default_str(options.log_format == LogFormat::json ? "json" : "text");
  flags.add("--drain-time", options.drain_time, 1s, "Seconds that matches play on after SIGTERM");
  app.add_flag("--health-check", arguments.health_check,
               "Asks the server at --http whether it is well, and exits 0 if so")
      ->configurable(false);
  // CLI11 reads the file before it looks at the environment.
  const char* const config = secure_getenv("BACKSTEP_CONFIG");
  app.set_config("--config", config != nullptr ? config : "", "A TOML file of these options",
                 config != nullptr)
      ->envname("BACKSTEP_CONFIG");
  app.config_formatter(toml_config_reader(app));

  Flags admission(app, "Admission");
  admission.add("--key-file", arguments.key_file,
                "A file of 64 hex digits, from `backstep keygen`");
  admission
      .add("--advertise", options.advertise, "Where clients reach the server, if not --listen")
      ->delimiter(',')
      ->default_str("");
  admission.add("--protocol-id", options.protocol_id, "Tokens must carry the same number");
  admission.add("--insecure", options.insecure, "Listens beyond loopback without a key");
  admission.add("--backend-rooms-only", options.backend_rooms_only, "Lets no token open a room");
}

void declare_rooms_and_limits(CLI::App& app, ServerOptions& options) {
  Flags rooms(app, "Rooms");
  rooms.add("--options", options.match_options, "Match options, \"key=value,...\", by default");
  rooms.add("--saved-game", options.saved_game, "A file that the default room goes on from");
  rooms.add("--min-players", options.min_players, "How many start a match, if not the game's own");
  rooms.add("--seat-grace", options.seat_grace, 1s, "Seconds that a seat waits for a lost player");
  rooms.add("--start-timeout", options.start_timeout, 1s,
            "Seconds that a new match waits for its players");
  rooms.add("--rematch-timeout", options.rematch_timeout, 1s,
            "Seconds that a rematch waits for the undecided");
  rooms.add("--linger", options.linger, 1s, "Seconds that a room stays open after its only match");
  rooms.add("--spectator-delay", options.spectator_delay, 1s, "Seconds that spectators lag behind");
  rooms.add("--max-spectators", options.max_spectators, "In each room");

  Flags results(app, "Results");
  results.add("--result-url", options.result_url,
              "Each result is posted here until it is acknowledged");
  results.add("--upload-url", options.upload_url,
              "Replays and desync reports are copied to this S3 bucket");
  results.add("--delivery-time", options.delivery_time, 1s,
              "Seconds that a stopping server waits for the backend and the bucket");
  results.add("--keep-results", options.keep_results, 24h,
              "Deletes acknowledged results after this many days");

  Flags limits(app, "Limits");
  limits.add("--max-rooms", options.max_rooms, "In all");
  limits.add("--max-connections", options.max_connections, "In all");
  limits.add("--max-handshakes", options.max_handshakes_per_second, "A second");
  limits.add_size("--memory-limit", options.memory_limit,
                  "For all rooms; by default, most of what there is");
  limits.add_size("--command-bytes", options.command_bytes_per_second, "A second, for each seat");
  limits.add_size("--history-bytes", options.history_bytes, "Of recent states, for each room");
  limits.add_size("--journal-bytes", options.journal_bytes,
                  "Waiting for the disk, for each worker");
  limits.add_size("--report-bytes", options.report_bytes, "Of all desync reports");
  limits.add("--keep-replays", options.keep_replays, 24h, "Deletes replays after this many days");
  limits.add("--batch-window", options.batch_window, 1us, "Microseconds between socket reads");
}

/// Refuses only what looks like a typo. Other programs use the prefix too: Kubernetes makes up
/// variables from the names of its services.
Expected<> check_variables(const CLI::App& app) {
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string_view name(*entry, std::string_view(*entry).find('='));
    const auto takes_it = [&](const CLI::Option* option) { return option->get_envname() == name; };
    if (!name.starts_with(variable_prefix) || !app.get_options(takes_it).empty()) continue;
    for (const CLI::Option* const option : app.get_options()) {
      const std::string meant = option->get_envname();
      if (meant.starts_with(variable_prefix) &&
          is_near_miss(name.substr(variable_prefix.size()), meant.substr(variable_prefix.size()))) {
        return Error{ErrorCode::invalid_argument, "the environment names " + printable(name) +
                                                      ", which is no option: is it " + meant + "?"};
      }
    }
  }
  return {};
}

/// CLI11 takes an empty variable for an absent one. This one is more likely a secret that a
/// deployment failed to fill in, and without a key the server would admit anyone.
Expected<> check_key_file_variable(const Arguments& arguments) {
  if (arguments.key_file || secure_getenv("BACKSTEP_KEY_FILE") == nullptr) return {};
  return Error{ErrorCode::invalid_argument,
               "BACKSTEP_KEY_FILE is empty: set it to the path of a key file, or unset it to run "
               "without a key"};
}

}  // namespace

std::variant<Arguments, ExitCode> parse_arguments(int argc, char** argv) {
  CLI::App app("Hosts matches of Backstep games.", "backstep-server");
  app.set_version_flag("--version", BACKSTEP_VERSION);
  Arguments arguments;
  declare_basics(app, arguments);
  declare_rooms_and_limits(app, arguments.server);
  read_numbers_as_written(app);
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return ExitCode{app.exit(error)};
  }

  Expected<> checked = check_variables(app);
  if (checked && !arguments.health_check) checked = check_key_file_variable(arguments);
  if (checked) return arguments;
  std::cerr << app.get_name() << ": " << checked.error().message << '\n';
  return ExitCode{1};
}

}  // namespace backstep
