// `backstep check`, beside playing the same match once.

#include <string>

#include "bench/require.hpp"
#include "bench/table.hpp"
#include "examples/catalog.hpp"
#include "tools/check/tick_generator.hpp"
#include "tools/harness/process.hpp"

namespace backstep {
namespace {

using bench::require;

constexpr std::uint32_t players = 4;

/// As a server does, with the players that `check` makes up.
void play(const GameHandle& game, const std::string& options, std::int64_t ticks) {
  Match match = require(Match::create(game, require(game->load_data(options)), options));
  require(match.start({.seed = 1, .options = options}));
  TickGenerator generator(match,
                          {.seed = 1, .players = players, .leaves_from = {ticks - ticks / 4}});
  while (match.tick() < Tick{ticks} && !match.timeline().flags().finished) {
    require(match.advance(require(generator.next()).value()));
  }
}

void compare_check(const std::string& label, const std::string& name, std::int64_t seconds,
                   const std::string& options = "") {
  const GameHandle game = require(LoadedGame::open(*find_example(name)));
  const std::int64_t ticks = seconds * game->table().tick_rate;
  const bench::Figure once =
      bench::measure({bench::work("playing it once", [&] { play(game, options, ticks); })}).front();
  const std::string check = testing::built_program("backstep") + " check --game " + name +
                            " --options '" + options + "' --players " + std::to_string(players) +
                            " --ticks " + std::to_string(ticks);
  for (const std::string flag : {"", " --in-process"}) {
    bench::print_row(bench::measure_command(label + flag, check + flag), once, bench::seconds);
  }
}

}  // namespace
}  // namespace backstep

int main() {
  using backstep::compare_check;
  backstep::bench::heading("backstep check");
  compare_check("a minute of arena", "arena", 60);
  compare_check("a minute of rts", "rts", 60);
  compare_check("a second of a 4 MiB state", "synthetic", 1, "state=4194304");
}
