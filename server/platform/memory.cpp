#include "server/platform/memory.hpp"

#include <algorithm>
#include <cstdint>
#include <fstream>

#include <malloc.h>
#include <sys/resource.h>
#include <unistd.h>

#include "server/platform/disk.hpp"

namespace backstep {
namespace {

/// Nothing for a file that is absent, or says "max".
std::optional<std::uint64_t> number_in(const Path& file) {
  std::uint64_t number = 0;
  return std::ifstream(file) >> number ? std::optional(number) : std::nullopt;
}

/// The least of the limits on the process's control group and those above it, of either version.
std::uint64_t control_group_limit() {
  std::uint64_t limit = UINT64_MAX;
  std::ifstream groups("/proc/self/cgroup");
  for (std::string id, controllers, group; std::getline(groups, id, ':') &&
                                           std::getline(groups, controllers, ':') &&
                                           std::getline(groups, group);) {
    const bool is_unified = controllers.empty();
    if (!is_unified && controllers != "memory") continue;
    const Path root = is_unified ? "/sys/fs/cgroup" : "/sys/fs/cgroup/memory";
    const char* const name = is_unified ? "memory.max" : "memory.limit_in_bytes";
    for (Path level = Path(group).relative_path();; level = level.parent_path()) {
      limit = std::min(limit, number_in(root / level / name).value_or(UINT64_MAX));
      if (level.empty()) break;
    }
  }
  return limit;
}

std::uint64_t left_of(std::uint64_t limit, std::uint64_t used) {
  return limit - std::min(limit, used);
}

}  // namespace

std::size_t memory_allowed() {
  const auto page_size = static_cast<std::uint64_t>(::sysconf(_SC_PAGESIZE));
  std::uint64_t mapped_pages = 0;
  std::uint64_t resident_pages = 0;
  std::ifstream("/proc/self/statm") >> mapped_pages >> resident_pages;

  const std::uint64_t machine = static_cast<std::uint64_t>(::sysconf(_SC_PHYS_PAGES)) * page_size;
  std::uint64_t allowed =
      left_of(std::min(machine, control_group_limit()), resident_pages * page_size);
  for (const auto resource : {RLIMIT_AS, RLIMIT_DATA}) {
    rlimit limit{};
    if (::getrlimit(resource, &limit) != 0 || limit.rlim_cur == RLIM_INFINITY) continue;
    allowed = std::min(allowed, left_of(limit.rlim_cur, mapped_pages * page_size));
  }
  return static_cast<std::size_t>(std::min<std::uint64_t>(allowed, SIZE_MAX));
}

void spare_address_space() {
  rlimit limit{};
  if (::getrlimit(RLIMIT_AS, &limit) != 0 || limit.rlim_cur == RLIM_INFINITY) return;
  ::mallopt(M_ARENA_MAX, 1);  // NOLINT(concurrency-mt-unsafe): it takes the allocator's lock.
}

}  // namespace backstep
