#include "tests/server/hosting.hpp"
#include "tools/harness/heap/heap.hpp"

namespace backstep::testing {
namespace {

TEST_F(Hosting, SteadyTicksAllocateNothing) {
  start();
  Player& player = join({});
  play(player, 10);
  // The journal's thread allocates twice a second, and every thread is counted.
  for (int attempt = 0; attempt < 50; ++attempt) {
    const std::uint64_t before = heap_allocations();
    play(player, 10);
    if (heap_allocations() == before) return;
  }
  FAIL() << "no ten ticks passed without an allocation";
}

}  // namespace
}  // namespace backstep::testing
