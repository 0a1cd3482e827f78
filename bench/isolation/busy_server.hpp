#pragma once

#include <optional>
#include <string>
#include <vector>

#include <nlohmann/json.hpp>

#include <backstep/types.hpp>

#include "tools/harness/http/test_http_client.hpp"
#include "tools/harness/process.hpp"

namespace backstep::bench {

/// The program backstep-server on one core, with the game `wild`, and `backstep bot` playing rooms
/// of 8 that do nothing wrong from the other. One player of each room is on the typical link, which
/// is as many as the bots' core can take.
class BusyServer {
 public:
  using Json = nlohmann::json;
  static constexpr std::size_t rooms = 250;

  /// Returns once all have joined, and every room's memory has been used once.
  explicit BusyServer(const std::vector<std::string>& flags);

  [[nodiscard]] const std::string& address() const { return address_; }
  [[nodiscard]] std::vector<Json> lines_of(const std::string& event) const;

  /// The processor time of all the server's processes for one player's tick, over a while.
  double seconds_per_player_tick(Duration length);

  /// Stops the bots' matches, and returns the rows of those on the typical link. It ends the suite
  /// unless each match has been stopped only now, and each bot has reached its end and its result's
  /// hash.
  std::vector<Json> finish();

 private:
  double metric(const std::string& name);
  [[nodiscard]] double processor_seconds() const;

  testing::ScratchFolder folder_;
  std::optional<testing::Process> server_;
  std::string address_;
  std::optional<testing::TestHttpClient> http_;
  std::optional<testing::Process> bots_;
};

}  // namespace backstep::bench
