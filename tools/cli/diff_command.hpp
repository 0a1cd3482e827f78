#pragma once

#include "tools/cli/recorded.hpp"

namespace backstep::cli {

struct DiffFlags {
  std::string report;
  GameFlags game;      ///< If one is given, the tick is run again.
  std::string replay;  ///< For a report that lacks the server's states.
  std::size_t max_fields = 50;
  bool json = false;
};

/// Prints a desync report: one record about the desync, then a row for each field that differs.
Expected<> run_diff(const DiffFlags& flags);

}  // namespace backstep::cli
