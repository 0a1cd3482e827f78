#pragma once

#include <fstream>
#include <map>

#include "tools/harness/process.hpp"

namespace backstep::testing {

/// The text of each file, by its name.
using Files = std::map<std::string, std::string>;

/// Makes the folders on the way, too.
inline void write_files(const std::filesystem::path& folder, const Files& files) {
  for (const auto& [name, text] : files) {
    std::filesystem::create_directories((folder / name).parent_path());
    std::ofstream(folder / name, std::ios::binary) << text;
  }
}

/// A scratch folder that begins with some files.
struct FolderOfFiles : ScratchFolder {
  explicit FolderOfFiles(const Files& files) { write_files(path(), files); }
};

}  // namespace backstep::testing
