#pragma once

#include <functional>

#include "server/runtime/worker/worker.hpp"

namespace backstep {

/// Gives the table of the game that a GameSource's `module` means.
using FindGame = std::function<Expected<BackstepGame>(const std::string& module)>;

/// The first argument of a worker's process, whose main() must then call run_worker_process().
inline constexpr std::string_view worker_argument = "--worker";

/// All of a worker's life. One that only answers a Probe needs no resources.
void run_worker(MessagePipe& pipe, WorkerResources resources, const FindGame& find_game);

/// What a worker's process is given, in order: its end of the pipe, and then any resources.
std::vector<int> descriptors_for(const Descriptor& pipe, const WorkerResources& resources);

/// Takes those up, runs the worker, and exits.
[[noreturn]] void run_worker_process(const FindGame& find_game);

}  // namespace backstep
