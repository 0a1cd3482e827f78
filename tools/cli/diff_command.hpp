#pragma once

#include <backstep/state_diff.hpp>

#include "tools/cli/recorded.hpp"

namespace backstep::cli {

struct DiffFlags {
  std::string file;  ///< A report, or else the first of two traces.
  std::string other_trace;
  GameFlags game;      ///< If one is given, the tick is run again.
  std::string replay;  ///< For a report that lacks the server's states.
  std::size_t max_fields = 50;
  bool json = false;
};

/// Prints a desync report: one record about the desync, then a row for each field that differs.
/// Or compares two traces in the same way, and then any difference is an error.
Expected<> run_diff(const DiffFlags& flags);

/// Prints a row for each field, with its values under the names of the two `sides`. Unless
/// `as_json`, the explanation comes first.
void print_fields(std::string_view explanation, const StateDiff& diff,
                  const std::pair<const char*, const char*>& sides, bool as_json);

}  // namespace backstep::cli
