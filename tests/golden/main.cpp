// Compares the golden runs with their pinned digests. It needs only the C++ standard library, so
// that it builds for any platform that a game might ship on.

#include <array>
#include <cstdio>
#include <string>
#include <string_view>

#include <backstep/game/build.h>

#include "tests/golden/runs.hpp"

namespace backstep::golden {
namespace {

struct Run {
  const char* name;
  Trace (*play)();

  [[nodiscard]] std::string file_in(const std::string& folder) const {
    return folder + "/" + name + ".txt";
  }
};

constexpr std::array runs{Run{"maths", run_maths}, Run{"geometry", run_geometry},
                          Run{"particles", run_particles}, Run{"ballistics", run_ballistics},
                          Run{"arena", run_arena}};

bool agrees(const Run& run, const std::string& folder) {
  const std::optional<Trace> pinned = Trace::load(run.file_in(folder));
  if (!pinned) {
    std::printf("%s is missing or damaged\n", run.file_in(folder).c_str());
    return false;
  }
  const std::string differences = run.play().differences_from(*pinned);
  if (!differences.empty()) std::printf("%s differs\n%s", run.name, differences.c_str());
  return differences.empty();
}

int check(const std::string& folder) {
  std::size_t agreed = 0;
  for (const Run& run : runs) agreed += agrees(run, folder) ? 1 : 0;
  std::printf("%zu of %zu runs agree (%s)\n", agreed, runs.size(), BACKSTEP_BUILD);
  return agreed == runs.size() ? 0 : 1;
}

int pin(const Run& run, const std::string& folder) {
  if (run.play().save(run.file_in(folder))) return 0;
  std::perror(run.file_in(folder).c_str());
  return 1;
}

}  // namespace
}  // namespace backstep::golden

int main(int argc, char** argv) {
  using namespace backstep::golden;
  if (argc == 2) return check(argv[1]);
  for (const Run& run : runs) {
    const bool chosen =
        argc == 4 && std::string_view(argv[2]) == "--pin" && std::string_view(argv[3]) == run.name;
    if (chosen) return pin(run, argv[1]);
  }
  std::fputs("usage: golden FOLDER [--pin RUN]\nThe runs are:", stderr);
  for (const Run& run : runs) std::fprintf(stderr, " %s", run.name);
  std::fputs("\n", stderr);
  return 2;
}
