#pragma once

#include <filesystem>
#include <fstream>
#include <vector>

namespace backstep::testing {

/// The ids of the processes that any of a process's threads has started, and not yet waited for.
inline std::vector<int> children_of(int process) {
  std::vector<int> children;
  std::error_code ended;
  for (const auto& thread :
       std::filesystem::directory_iterator("/proc/" + std::to_string(process) + "/task", ended)) {
    std::ifstream list(thread.path() / "children");
    for (int child = 0; list >> child;) children.push_back(child);
  }
  return children;
}

}  // namespace backstep::testing
