#pragma once

#include <optional>
#include <string>
#include <variant>

#include <backstep/server/options.hpp>

namespace backstep {

/// What backstep-server has been asked to do.
struct Arguments {
  std::string game;
  std::string games;
  bool in_process = false;
  std::optional<std::string> key_file;
  bool health_check = false;
  ServerOptions server;
};

/// The program has nothing more to do: the help, the version or a refusal has been printed.
struct ExitCode {
  int value = 0;
};

/// Reads the flags, the environment and the config file. Each beats those after it.
std::variant<Arguments, ExitCode> parse_arguments(int argc, char** argv);

}  // namespace backstep
