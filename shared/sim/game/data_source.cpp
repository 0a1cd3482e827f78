#include <filesystem>
#include <fstream>

#include <backstep/game/options.hpp>

#include "base/utf8_path.hpp"

namespace backstep {
namespace {

void note_file(BackstepDataWatcher* watcher, const std::filesystem::path& relative,
               const BackstepBytes* contents) {
  if (watcher == nullptr) return;
  const std::u8string name = relative.generic_u8string();
  watcher->note_file(watcher, reinterpret_cast<const char*>(name.c_str()), contents);
}

}  // namespace

Expected<std::string> DataSource::read(std::string_view name) const {
  const std::string quoted = "the data file '" + std::string(name) + "'";
  const std::filesystem::path relative = utf8_path(name).lexically_normal();
  if (relative.empty() || relative.has_root_path() || *relative.begin() == "..") {
    return Error{ErrorCode::invalid_argument, quoted + " is not inside the data folder"};
  }
  const std::filesystem::path path = utf8_path(folder_) / relative;
  const std::string cannot_read = "cannot read " + quoted + " in '" + std::string(folder_) + "'";
  std::error_code error;
  const std::uintmax_t size = std::filesystem::file_size(path, error);
  if (error == std::errc::no_such_file_or_directory) note_file(watcher_, relative, nullptr);
  if (error) return Error{ErrorCode::io, cannot_read + ": " + error.message()};
  if (size > max_file_size) {
    return Error{ErrorCode::limit_exceeded, quoted + " is larger than the limit of " +
                                                std::to_string(max_file_size >> 20) + " MiB"};
  }
  std::string bytes(static_cast<std::size_t>(size), '\0');
  std::ifstream file(path, std::ios::binary);
  if (!file.read(bytes.data(), static_cast<std::streamsize>(size))) {
    return Error{ErrorCode::io, cannot_read};
  }
  const BackstepBytes contents{reinterpret_cast<const std::uint8_t*>(bytes.data()), bytes.size()};
  note_file(watcher_, relative, &contents);
  return bytes;
}

}  // namespace backstep
