#include "sim/game/folder_stamp.hpp"

#include <chrono>

#include <backstep/math/fnv.hpp>

namespace backstep {
namespace {

namespace fs = std::filesystem;

/// The coarsest that any file system keeps its times.
constexpr std::chrono::seconds time_resolution{2};

void add_file(FolderStamp& stamp, const fs::directory_entry& file, const fs::path& name) {
  std::error_code unreadable;  // Such a file counts with the values that stand for an error.
  if (file.is_directory(unreadable)) return;
  const fs::file_time_type changed = file.last_write_time(unreadable);
  const fs::file_time_type now = fs::file_time_type::clock::now();
  stamp.is_settled &= changed < now - time_resolution || changed > now + time_resolution;
  const std::u8string text = name.generic_u8string();
  // A sum, since files are listed in no order.
  stamp.hash += Fnv64{}
                    .add(std::string(text.begin(), text.end()))
                    .add(static_cast<std::uint64_t>(file.file_size(unreadable)))
                    .add(static_cast<std::int64_t>(changed.time_since_epoch().count()))
                    .value();
}

}  // namespace

std::optional<FolderStamp> stamp_folder(const fs::path& path, std::size_t max_entries) {
  FolderStamp stamp;
  std::error_code error;
  if (const fs::directory_entry whole(path, error); whole.is_regular_file(error)) {
    add_file(stamp, whole, {});
    return stamp;
  }
  constexpr auto options = fs::directory_options::follow_directory_symlink |
                           fs::directory_options::skip_permission_denied;
  std::size_t entries = 0;
  for (fs::recursive_directory_iterator at(path, options, error), end; !error && at != end;
       at.increment(error)) {
    if (++entries > max_entries) return std::nullopt;
    add_file(stamp, *at, at->path().lexically_relative(path));
  }
  return error ? std::nullopt : std::optional(stamp);
}

}  // namespace backstep
