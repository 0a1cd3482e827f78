// backstep-server: runs a server until a signal stops it.

#include <csignal>
#include <iostream>

#include "examples/catalog.hpp"
#include "server/app/arguments.hpp"
#include "server/core/server_core.hpp"
#include "server/platform/memory.hpp"
#include "text/values.hpp"

namespace backstep {
namespace {

Expected<> check_health(const std::string& http) {
  const Expected<Address> address = parse_address(http, "--http");
  return address ? probe_health(*address) : address.error();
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
  const auto server = ServerCore::start(hosting, std::move(arguments.server));
  if (!server) return server.error();

  int received = 0;
  sigwait(&signals, &received);
  const timespec no_wait{};
  (*server)->stop([&] { return sigtimedwait(&signals, nullptr, &no_wait) > 0; });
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
