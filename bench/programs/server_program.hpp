#pragma once

#include <optional>
#include <string>
#include <vector>

#include <nlohmann/json.hpp>

#include "tools/harness/http/test_http_client.hpp"
#include "tools/harness/process.hpp"

namespace backstep::bench {

using Json = nlohmann::json;
using Words = std::vector<std::string>;

std::vector<Json> parse_each(const Words& lines);
double processor_seconds_of(int process);

/// The program backstep-server on the measured core, with the game `wild` and a folder of its own.
class ServerProgram {
 public:
  explicit ServerProgram(const Words& flags);

  [[nodiscard]] const std::string& address() const { return address_; }
  testing::TestHttpClient& http() { return *http_; }
  testing::Process& process() { return *process_; }

  [[nodiscard]] std::vector<Json> lines_of(const std::string& event) const;
  double metric(const std::string& name);
  Json rooms();

  // These two take in its workers.
  [[nodiscard]] double processor_seconds() const;
  void signal(int number) const;

 private:
  testing::ScratchFolder folder_;
  std::optional<testing::Process> process_;
  std::string address_;
  std::optional<testing::TestHttpClient> http_;
};

}  // namespace backstep::bench
