#pragma once

#include <backstep/testing.hpp>

namespace backstep::cli {

struct CheckFlags {
  std::string game;
  std::string games;  ///< In place of `game`: a folder with the build that recorded the replay.
  CheckOptions options;
  bool in_process = false;  ///< Leaves out the experiment that starts other processes.
  bool json = false;
};

/// Prints one record about the check, then a row for each field that differs. A finding is an
/// error.
Expected<> run_check(const CheckFlags& flags);

}  // namespace backstep::cli
