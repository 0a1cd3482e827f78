#pragma once

#include <stdexcept>
#include <thread>

#include <gtest/gtest.h>
#include <nlohmann/json.hpp>

#include <backstep/client/session.hpp>
#include <backstep/loader.hpp>

#include "tools/harness/process.hpp"

// Today's programs and public calls, as a user would drive them.

namespace backstep::testing {

using Json = nlohmann::json;
using Words = std::vector<std::string>;

inline std::string release_file(const std::string& name) { return RELEASE_DATA "/" + name; }

template <class T>
T value_of(Expected<T> expected) {
  if (!expected) throw std::runtime_error(expected.error().message);
  return *std::move(expected);
}

inline BackstepGame load_sums() { return value_of(load_game(built_module("sums"))); }

/// The lines that `backstep` prints for a command about `sums`, which must succeed.
inline std::vector<Json> run_tool(Words arguments) {
  arguments.insert(arguments.begin(), built_program("backstep"));
  arguments.insert(arguments.end(), {"--game", built_module("sums"), "--json"});
  Process tool(arguments);
  if (tool.wait() != 0) throw std::runtime_error("the tool failed: " + tool.errors());
  std::vector<Json> lines;
  for (const std::string& line : tool.lines()) lines.push_back(Json::parse(line));
  return lines;
}

/// Updates the clients until `done`, or else fails the test.
template <class Clients, class Done>
void play_until(Clients& clients, Done done, int line = __builtin_LINE()) {
  const auto deadline = std::chrono::steady_clock::now() + patience;
  for (std::uint8_t input = 0; !done(); ++input) {
    if (std::chrono::steady_clock::now() > deadline) {
      throw std::runtime_error("waited in vain at line " + std::to_string(line));
    }
    for (Session& client : clients) {
      client.submit(Bytes{&input, 1});
      client.update();
      if (client.error() != nullptr) throw std::runtime_error(client.error()->message);
    }
    std::this_thread::sleep_for(std::chrono::milliseconds{2});
  }
}

/// `backstep-server`, once it listens on a free port.
class StockServer : public Process {
 public:
  StockServer(const std::string& module, const std::string& data_folder, const Words& flags = {})
      : Process(command(module, data_folder, flags)), address_(await("listening").at("address")) {}

  [[nodiscard]] const std::string& address() const { return address_; }

  /// The first line of the log for this event.
  Json await(const std::string& event) {
    const std::optional<std::string> line = await_line(R"("event":")" + event + '"');
    if (!line) throw std::runtime_error("no " + event + " in:\n" + output() + errors());
    return Json::parse(*line);
  }

 private:
  static Words command(const std::string& module, const std::string& data_folder, Words flags) {
    flags.insert(flags.begin(), {built_program("backstep-server"), "--game", module, "--data-dir",
                                 data_folder, "--listen", "127.0.0.1:0", "--log-format", "json",
                                 "--journal-bytes", "64KiB", "--drain-time", "0"});
    return flags;
  }

  std::string address_;
};

}  // namespace backstep::testing
