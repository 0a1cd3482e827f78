// backstep-server: runs a server until a signal stops it.

#include <csignal>
#include <future>
#include <iostream>

#include "examples/catalog.hpp"
#include "server/app/arguments.hpp"
#include "server/core/server_core.hpp"
#include "server/platform/memory.hpp"
#include "server/runtime/address_option.hpp"

namespace backstep {
namespace {

Expected<> check_health(const std::string& http) {
  const Expected<ServerAddresses> found = find_addresses(http, "--http");
  return found ? probe_health(found->front()) : found.error();
}

bool has_signal(const sigset_t& signals) {
  const timespec no_wait{};
  return sigtimedwait(&signals, nullptr, &no_wait) > 0;
}

/// Returns whether a signal came meanwhile. A game may take minutes to load, and a server that is
/// starting loses nothing by ending at any point, so it does not wait long after one.
bool await_start(const auto& starting, const sigset_t& signals) {
  using namespace std::chrono_literals;
  while (starting.wait_for(50ms) == std::future_status::timeout) {
    if (!has_signal(signals)) continue;
    if (starting.wait_for(2s) == std::future_status::timeout) std::_Exit(0);
    return true;
  }
  return false;
}

Expected<> serve(Arguments arguments) {
  if (!arguments.game.empty() && !arguments.games.empty()) {
    return Error{ErrorCode::invalid_argument, "give either --game or --games, not both"};
  }
  if (arguments.game.empty() && arguments.games.empty()) {
    return Error{ErrorCode::invalid_argument,
                 "say which --game to host: " + example_game_names() +
                     ", or the path of a shared library; or give --games"};
  }
  // Every thread and worker inherits this, so the signals wait for this thread to ask for them,
  // even if they are sent to the whole process group.
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, SIGTERM);
  sigaddset(&signals, SIGINT);
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
  spare_address_space();
  raise_descriptor_limit();
  // A closed log, or a file at its size limit, is an error to survive.
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);

  if (arguments.key_file) {
    const Expected<std::string> key = read_key_file(*arguments.key_file);
    if (!key) return key.error();
    arguments.server.key = *key;
  }
  const Hosting hosting{{find_game, !arguments.in_process}, arguments.game, arguments.games};
  std::future starting =
      std::async(std::launch::async, ServerCore::start, hosting, std::move(arguments.server));
  const bool was_signalled = await_start(starting, signals);
  const auto server = starting.get();
  if (!server) return server.error();

  if (int received = 0; !was_signalled) sigwait(&signals, &received);
  (*server)->stop([&] { return has_signal(signals); });
  return {};
}

}  // namespace
}  // namespace backstep

int main(int argc, char** argv) {
  using namespace backstep;
  if (argc > 1 && argv[1] == worker_argument) run_worker_process(find_game);
  const std::variant<Arguments, ExitCode> parsed = parse_arguments(argc, argv);
  if (const auto* const code = std::get_if<ExitCode>(&parsed)) return code->value;

  const auto& arguments = std::get<Arguments>(parsed);
  const Expected<> outcome =
      arguments.health_check ? check_health(arguments.server.http) : serve(arguments);
  if (!outcome) std::cerr << "backstep-server: " << outcome.error().message << '\n';
  return outcome ? 0 : 1;
}
