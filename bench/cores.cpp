#include "bench/cores.hpp"

#include <sched.h>

#include "bench/table.hpp"

namespace backstep::bench {

void run_on(Cores cores) {
  static const cpu_set_t allowed = [] {
    cpu_set_t set{};
    sched_getaffinity(0, sizeof set, &set);
    return set;
  }();
  if (CPU_COUNT(&allowed) < 2) fail("The server's benchmark needs two cores.");
  cpu_set_t chosen{};
  for (int core = 0, rank = 0; core < CPU_SETSIZE; ++core) {
    if (!CPU_ISSET(core, &allowed)) continue;
    if (cores == Cores::all || rank++ == static_cast<int>(cores)) CPU_SET(core, &chosen);
  }
  sched_setaffinity(0, sizeof chosen, &chosen);
}

}  // namespace backstep::bench
