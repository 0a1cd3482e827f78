#include "bench/table.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <limits>

#include <sys/resource.h>
#include <sys/wait.h>

namespace backstep::bench {
namespace {

constexpr int most_turns = 5;
constexpr int most_command_runs = 3;
constexpr double turn_seconds = 0.01;
/// No further turn starts once this much has been spent on one measurement.
constexpr double patience_seconds = 1;
constexpr double never_measured = std::numeric_limits<double>::infinity();

void print_columns(const std::array<std::string, 5>& columns) {
  std::printf("%-58s %13s   %-28s %13s %8s\n", columns[0].c_str(), columns[1].c_str(),
              columns[2].c_str(), columns[3].c_str(), columns[4].c_str());
  std::fflush(stdout);
}

/// At least three significant digits, but no decimals for a whole number.
std::string digits(double value) {
  int decimals = 0;
  if (value != std::round(value) && std::isfinite(value)) {
    decimals = std::clamp(2 - static_cast<int>(std::floor(std::log10(std::abs(value)))), 0, 5);
  }
  std::array<char, 32> text{};
  std::snprintf(text.data(), text.size(), "%.*f", decimals, value);
  return text.data();
}

std::string amount(double value, std::string_view unit) {
  if (unit == seconds) {
    for (const std::string_view smaller : {"ms", "us", "ns"}) {
      if (value == 0 || std::abs(value) >= 1) break;
      value *= 1000;
      unit = smaller;
    }
  }
  return unit.empty() ? digits(value) : digits(value).append(" ").append(unit);
}

/// Keeps the shortest CPU time of an iteration, for each benchmark in the order of registration.
struct BestTimes final : benchmark::BenchmarkReporter {
  bool ReportContext(const Context& /*context*/) override { return true; }

  void ReportRuns(const std::vector<Run>& runs) override {
    for (const Run& run : runs) {
      double& time = best[run.family_index];
      time = std::min(time, run.cpu_accumulated_time / static_cast<double>(run.iterations));
      spent += run.cpu_accumulated_time;
    }
  }

  std::vector<double> best;
  double spent = 0;
};

double children_cpu_seconds() {
  rusage usage{};
  getrusage(RUSAGE_CHILDREN, &usage);
  return static_cast<double>(usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) +
         static_cast<double>(usage.ru_utime.tv_usec + usage.ru_stime.tv_usec) / 1e6;
}

}  // namespace

void heading(std::string_view title) {
  std::puts("");
  print_columns({std::string("== ").append(title), "ours", "reference", "", "ratio"});
}

void print_row(const Figure& ours, const Figure& reference, std::string_view unit) {
  print_columns({ours.name, amount(ours.value, unit), reference.name, amount(reference.value, unit),
                 reference.value == 0 ? "" : digits(ours.value / reference.value)});
}

void print_row(const Figure& ours, std::string_view unit) {
  print_columns({ours.name, amount(ours.value, unit)});
}

std::vector<Figure> measure(const std::vector<Work>& works) {
  for (const Work& each : works) {
    benchmark::RegisterBenchmark(each.name.c_str(), std::cref(each.loop))->MinTime(turn_seconds);
  }
  BestTimes times;
  times.best.assign(works.size(), never_measured);
  for (int turn = 0; turn < most_turns && times.spent < patience_seconds; ++turn) {
    benchmark::RunSpecifiedBenchmarks(&times, "all");
  }
  benchmark::ClearRegisteredBenchmarks();

  std::vector<Figure> figures(works.size());
  for (std::size_t i = 0; i < works.size(); ++i) {
    figures[i] = {works[i].name, times.best[i] / static_cast<double>(works[i].items)};
  }
  return figures;
}

void compare(Work ours, Work reference) {
  compare(std::vector{std::move(ours)}, std::move(reference));
}

void compare(std::vector<Work> ours, Work reference) {
  ours.push_back(std::move(reference));
  const std::vector<Figure> figures = measure(ours);
  for (std::size_t i = 0; i + 1 < figures.size(); ++i) {
    print_row(figures[i], figures.back(), seconds);
  }
}

Figure measure_command(std::string name, const std::string& command, int status) {
  const std::string quiet = "exec >/dev/null; " + command;
  Figure figure{std::move(name), never_measured};
  double spent = 0;
  for (int run = 0; run < most_command_runs && spent < patience_seconds; ++run) {
    const double before = children_cpu_seconds();
    const int outcome = std::system(quiet.c_str());  // NOLINT(concurrency-mt-unsafe): one thread.
    if (!WIFEXITED(outcome) || WEXITSTATUS(outcome) != status) fail("This failed: " + command);
    const double taken = children_cpu_seconds() - before;
    figure.value = std::min(figure.value, taken);
    spent += taken;
  }
  return figure;
}

void fail(std::string_view message) {
  std::fprintf(stderr, "%s\n", std::string(message).c_str());
  std::exit(1);  // NOLINT(concurrency-mt-unsafe): nothing is to be saved.
}

std::string size_name(std::size_t bytes) {
  auto size = static_cast<double>(bytes);
  std::string_view unit = "B";
  for (const std::string_view larger : {"KiB", "MiB"}) {
    if (size < 1000) break;
    size /= 1024;
    unit = larger;
  }
  return amount(std::round(size), unit);
}

}  // namespace backstep::bench
