// How long a game takes to compile, beside the standard headers that it would include anyway.

#include <string>

#include "bench/table.hpp"

namespace bench = backstep::bench;

namespace {

/// Compiles a file of `includes` and then `code`.
bench::Figure compile(const std::string& name, std::initializer_list<const char*> includes,
                      const std::string& code = "") {
  std::string command = "cd '" SOURCE_FOLDER "' && echo '" + code + "' | '" COMPILER "'";
  for (const char* header : includes) command.append(" -include ").append(header);
  return bench::measure_command(name, command +
                                          " -std=c++20 -O2 -DNDEBUG -Ishared/base/include"
                                          " -Ishared/math/include -Ishared/sim/include" +
                                          " -Iclient-sdk/include -x c++ -c - -o /dev/null");
}

}  // namespace

int main() {
  bench::heading("Compiling one file");
  const bench::Figure standard =
      compile("nine standard headers", {"algorithm", "array", "chrono", "memory", "optional",
                                        "span", "string", "variant", "vector"});
  const auto print = [&](const bench::Figure& ours) {
    bench::print_row(ours, standard, bench::seconds);
  };
  print(compile("<backstep/math.hpp>", {"backstep/math.hpp"}));
  print(compile("<backstep/game.hpp>", {"backstep/game.hpp"}));
  print(compile("all of Pong", {"examples/starter/pong.hpp"}, "BACKSTEP_EXPORT_GAME(Pong)"));
  print(compile("Pong's client", {"examples/starter/main.cpp"}));
  print(
      compile("arena's table", {"examples/arena/arena.hpp"}, "BACKSTEP_EXPORT_GAME(arena::Arena)"));
  print(compile("arena's rules", {"examples/arena/rules.cpp"}));
}
