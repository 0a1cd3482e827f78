#pragma once

#include "bench/programs/server_program.hpp"
#include "bench/table.hpp"

namespace backstep::bench {

/// Prints the median, the 99th percentile and the most of one column, which is in `unit` seconds.
void print_spread(const std::string& name, std::vector<Json> rows, const std::string& column,
                  double unit, const Figure& reference);

// Of the rows of `backstep bot`.
void print_pauses(const std::string& name, std::vector<Json> bots, const Figure& reference);
void print_stalls(const std::string& name, std::vector<Json> bots, const Figure& reference);

}  // namespace backstep::bench
