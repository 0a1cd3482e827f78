#pragma once

#include <filesystem>
#include <optional>

namespace backstep {

/// Tells, without reading them, whether the files in and below a folder have changed.
struct FolderStamp {
  std::uint64_t hash = 0;  ///< Of their names, sizes and times of change.
  /// A file's time is coarse, so one that has only just been changed may change again unnoticed.
  bool is_settled = true;
};

/// `path` may also be one file. Nothing if it cannot be listed, or has over `max_entries`.
std::optional<FolderStamp> stamp_folder(const std::filesystem::path& path, std::size_t max_entries);

}  // namespace backstep
