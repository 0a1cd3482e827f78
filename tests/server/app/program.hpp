#pragma once

#include <csignal>
#include <fstream>

#include "tests/server/backend.hpp"
#include "tests/server/hosting.hpp"

namespace backstep::testing {

using Words = std::vector<std::string>;

inline Words operator+(Words words, const Words& more) {
  words.insert(words.end(), more.begin(), more.end());
  return words;
}

inline Words tool(const Words& arguments) { return Words{built_program("backstep")} + arguments; }

/// backstep-server as a process of its own, and clients that reach it over loopback.
class Program : public Hosting {
 protected:
  [[nodiscard]] Words server_command(const Words& flags) const {
    return Words{built_program("backstep-server"), "--data-dir", folder / "data"} + flags;
  }

  /// A second launch is on the same address.
  void launch(const Words& flags, Words environment = {}) {
    process.emplace(
        wrapper + server_command(flags + Words{"--listen", options.listen, "--log-format", "json"}),
        std::move(environment));
    options.listen = logged("listening").at("address");
  }

  /// Launches it with HTTP, for `backend` to call.
  void serve(const Words& flags, const Words& environment = {}) {
    launch(flags + Words{"--http", "127.0.0.1:0", "--key-file", save("backend.key", backend_key)},
           environment + Words{"no_proxy=*"});
    backend.emplace(logged("listening").at("http"), *http_secret(backend_key));
  }

  void kill_server() {
    process->signal(SIGKILL);
    process->wait();
  }

  /// Opens a room of the trial game, and plays a few ticks in it as its one player.
  std::pair<std::string, Player&> begin_match(const std::string& name) {
    const Json room = backend->open_room_for_one(name);
    Player& player = join({.token = first_token(room)});
    play(player, 3);
    return {room.at("match"), player};
  }

  void finish_match(Player& player) {
    ASSERT_TRUE(player.send({Trial::Command::Order::finish}));
    until([&] { return player.match_end() != nullptr; });
  }

  Json logged(const std::string& event) {
    const std::string text = R"("event":")" + event + '"';
    until([&] { return !process->lines(text).empty() || process->wait({}); });
    if (process->lines(text).empty()) throw std::runtime_error("it exited: " + process->errors());
    return Json::parse(process->lines(text).front());
  }

  std::string save(const std::string& name, const std::string& text) {
    std::ofstream(folder / name, std::ios::binary) << text;
    return folder / name;
  }

  static void expect_refusal(const Words& command, const std::string& cause,
                             const Words& environment = {}) {
    Process refused(command, environment);
    EXPECT_GT(refused.wait(), 0) << cause;
    EXPECT_NE(refused.errors().find(cause), std::string::npos) << refused.errors();
    EXPECT_EQ(refused.output(), "");
  }

  const Words trial{"--game", built_module("trial")};
  const std::string backend_key = generate_key();
  Words wrapper;  ///< A command that the server is launched through.
  std::optional<Process> process;
  std::optional<Backend> backend;
};

}  // namespace backstep::testing
