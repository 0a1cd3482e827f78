#include <sstream>

#include <unistd.h>

#include "tests/server/hosting.hpp"
#include "tools/harness/heap/heap.hpp"

namespace backstep::testing {
namespace {

int find_thread(const std::string& name) {
  for (const auto& task : std::filesystem::directory_iterator("/proc/self/task")) {
    if (read_file(task.path() / "comm") == name + '\n') return std::stoi(task.path().filename());
  }
  throw std::runtime_error("no thread is named " + name);
}

double drops_counted(const std::string& metrics) {
  double total = 0;
  std::istringstream page(metrics);
  for (std::string line; std::getline(page, line);) {
    if (!line.starts_with("backstep_datagrams_dropped_total")) continue;
    total += std::stod(line.substr(line.rfind(' ')));
  }
  return total;
}

double drops_logged(const std::vector<Json>& lines) {
  double total = 0;
  for (const Json& line : lines) {
    for (const Json& field : line) total += field.is_number() ? field.get<double>() : 0;
  }
  return total;
}

TEST_F(Hosting, SteadyTicksAllocateNothing) {
  start();
  Player& player = join({});
  join({});
  await("player_joined", 2);
  play(player, 60);
  // On a busy machine a handshake may be repeated, and the worker logs that some seconds later.
  until([&] {
    return drops_logged(events("datagrams_dropped")) == drops_counted(*server->metrics());
  });
  play(player, 10);

  const int worker = find_thread("backstep-worker");
  const int client = gettid();
  const std::uint64_t by_worker = heap_allocations_on(worker);
  const std::uint64_t by_client = heap_allocations_on(client);
  // Joining allocates, so these are the right threads.
  ASSERT_GT(by_worker, 0U);
  ASSERT_GT(by_client, 0U);

  // Long enough for a snapshot to go to the journal, and for every timer of the worker to run.
  play(player, 11 * Trial::info.tick_rate);
  // The client first, since a failure's message is allocated on its thread.
  EXPECT_EQ(heap_allocations_on(client) - by_client, 0U);
  EXPECT_EQ(heap_allocations_on(worker) - by_worker, 0U);
}

}  // namespace
}  // namespace backstep::testing
