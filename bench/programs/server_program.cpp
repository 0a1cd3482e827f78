#include "bench/programs/server_program.hpp"

#include <csignal>

#include "bench/clock.hpp"
#include "bench/cores.hpp"
#include "bench/table.hpp"
#include "tools/harness/metrics_page.hpp"
#include "tools/harness/process_tree.hpp"

namespace backstep::bench {

std::vector<Json> parse_each(const Words& lines) {
  std::vector<Json> parsed;
  parsed.reserve(lines.size());
  for (const std::string& line : lines) parsed.push_back(Json::parse(line));
  return parsed;
}

double processor_seconds_of(int process) {
  clockid_t clock{};
  return clock_getcpuclockid(process, &clock) == 0 ? seconds_on(clock) : 0;
}

ServerProgram::ServerProgram(const Words& flags) {
  Words command{testing::built_program("backstep-server"),
                "--game=" + testing::built_module("wild"),
                "--listen=127.0.0.1:0",
                "--http=127.0.0.1:0",
                "--data-dir=" + folder_ / "data",
                "--log-format=json"};
  command.insert(command.end(), flags.begin(), flags.end());
  run_on(Cores::measured);
  process_.emplace(std::move(command));
  run_on(Cores::loading);
  const std::optional<std::string> listening = process_->await_line(R"("event":"listening")");
  if (!listening) fail(process_->errors());
  address_ = Json::parse(*listening).at("address");
  http_.emplace(Json::parse(*listening).at("http"));
}

std::vector<Json> ServerProgram::lines_of(const std::string& event) const {
  return parse_each(process_->lines(R"("event":")" + event + '"'));
}

double ServerProgram::metric(const std::string& name) {
  return testing::metric_on(http_->get("/metrics").body, name);
}

Json ServerProgram::rooms() { return Json::parse(http_->get("/rooms").body).at("rooms"); }

double ServerProgram::processor_seconds() const {
  double total = processor_seconds_of(process_->id());
  for (const int worker : testing::children_of(process_->id()))
    total += processor_seconds_of(worker);
  return total;
}

void ServerProgram::signal(int number) const {
  const std::vector<int> workers = testing::children_of(process_->id());
  process_->signal(number);
  for (const int worker : workers) ::kill(worker, number);
}

}  // namespace backstep::bench
