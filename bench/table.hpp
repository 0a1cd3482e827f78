// The table that every benchmark prints: each figure beside its reference from the same run.
//
// A suite is a program with its own main(), which calls these functions in turn:
//
//   bench::heading("Copying");
//   bench::compare(bench::work("copy 4 KiB", [&] { copy(state); }),
//                  bench::work("memcpy", [&] { std::memcpy(to, from, 4096); }));
//   bench::print_row({"wire bytes a second", ours}, {"raw inputs", theirs}, "B");
//
// The ratio is always ours over the reference, so for a cost, less is better.

#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include <benchmark/benchmark.h>

namespace backstep::bench {

/// One measured amount, and the name that the table shows for it.
struct Figure {
  std::string name;
  double value = 0;
};

/// The unit of a time. The table shows it in ns, us, ms or s, as fits.
inline constexpr std::string_view seconds = "s";

/// Starts a part of the table: prints its title and the names of the columns.
void heading(std::string_view title);

/// Prints figures that the suite measured itself, both in `unit`, which may be any short text.
void print_row(const Figure& ours, const Figure& reference, std::string_view unit);

/// Prints a figure that has nothing to be compared with.
void print_row(const Figure& ours, std::string_view unit);

/// Something to time. Make one with work().
struct Work {
  std::string name;
  std::function<void(benchmark::State&)> loop;
  std::size_t items = 1;
};

/// The work of one call of `call`, which must bear repeating. Neither its result nor what it writes
/// is optimized away. If a call deals with several `items`, the figure is for one of them.
template <class Call>
Work work(std::string name, Call call, std::size_t items = 1) {
  auto loop = [call = std::move(call)](benchmark::State& state) mutable {
    for ([[maybe_unused]] auto iteration : state) {
      if constexpr (std::is_void_v<decltype(call())>) {
        call();
      } else {
        benchmark::DoNotOptimize(call());
      }
      benchmark::ClobberMemory();
    }
  };
  return {std::move(name), std::move(loop), items};
}

/// The seconds of this thread's CPU time that each takes. They run in turns, so that all meet the
/// same noise, and the best turn counts. That takes about a tenth of a second for each; work that
/// is slower gets fewer turns.
std::vector<Figure> measure(const std::vector<Work>& works);

/// Measures both, and prints their row.
void compare(Work ours, Work reference);

/// Measures them all, and prints a row for each of `ours`.
void compare(std::vector<Work> ours, Work reference);

/// The seconds of CPU time that a shell command and its children take: the best of up to three
/// runs. Its standard output is dropped. Another exit status than `status` ends the suite.
Figure measure_command(std::string name, const std::string& command, int status = 0);

/// Ends the suite with a message, since figures of work that went wrong mean nothing.
[[noreturn]] void fail(std::string_view message);

/// A size for a row's name: "64 B", "4 KiB" or "16 MiB", rounded to the nearest.
std::string size_name(std::size_t bytes);

}  // namespace backstep::bench
