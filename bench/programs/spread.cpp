#include "bench/programs/spread.hpp"

#include <algorithm>

namespace backstep::bench {

void print_spread(const std::string& name, std::vector<Json> rows, const std::string& column,
                  double unit, const Figure& reference) {
  if (rows.empty()) fail("Nothing counts for: " + name);
  const auto value = [&](const Json& row) { return row.at(column).get<double>() * unit; };
  std::ranges::sort(rows, {}, value);
  print_row({name + ": median", value(rows[rows.size() / 2])}, reference, seconds);
  print_row({"  99th percentile", value(rows[rows.size() * 99 / 100])}, reference, seconds);
  print_row({"  worst", value(rows.back())}, reference, seconds);
}

void print_pauses(const std::string& name, std::vector<Json> bots, const Figure& reference) {
  print_spread(name, std::move(bots), "longest_pause_ms", 1e-3, reference);
}

void print_stalls(const std::string& name, std::vector<Json> bots, const Figure& reference) {
  print_spread(name, std::move(bots), "stalled_frames", 1.0 / 60, reference);
}

}  // namespace backstep::bench
