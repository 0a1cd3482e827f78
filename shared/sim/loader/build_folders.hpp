#pragma once

#include <filesystem>
#include <vector>

#include <backstep/error.hpp>

namespace backstep {

/// What a build's module is called, in the build's folder.
inline constexpr const char* build_module_name = "game.so";

/// The builds in a `--games` folder, in order of their names: each subfolder, but for those whose
/// name begins with a dot. It has the build's module and its data files.
Expected<std::vector<std::filesystem::path>> list_build_folders(const std::filesystem::path& games);

}  // namespace backstep
