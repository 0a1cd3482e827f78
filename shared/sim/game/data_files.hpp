#pragma once

#include <functional>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include <backstep/game.h>

namespace backstep {

/// A file that a game's `load_data` looked for.
struct DataFile {
  static constexpr std::size_t max_name_size = 200;

  std::string name;
  /// Of its bytes, with "\r\n" taken as "\n". Nothing if there was no such file.
  std::optional<std::uint64_t> fingerprint;

  bool operator==(const DataFile&) const = default;
};

/// A DataFile's fingerprint.
std::uint64_t fingerprint_lines(std::string_view text);

/// In the order in which they were first looked for. Every Welcome carries them, hence the bound.
using DataFiles = std::vector<DataFile>;
inline constexpr std::size_t max_data_files = 256;

/// Collects what one call of `load_data` tells its watcher. It cuts a name that is too long, and
/// leaves out the files past the bound.
class DataFileCollector {
 public:
  /// `on_file` hears of each time that a file is noted, with its whole name, on one thread at a
  /// time.
  explicit DataFileCollector(std::function<void(const char* name)> on_file = {})
      : on_file_(std::move(on_file)) {}
  DataFileCollector(const DataFileCollector&) = delete;
  DataFileCollector& operator=(const DataFileCollector&) = delete;

  BackstepDataWatcher* watcher() { return &watcher_; }
  /// Once `load_data` has returned.
  DataFiles take() { return std::move(files_); }

 private:
  static void note_file(BackstepDataWatcher* watcher, const char* name,
                        const BackstepBytes* contents);

  BackstepDataWatcher watcher_{note_file, this};
  std::function<void(const char* name)> on_file_;
  std::mutex mutex_;
  DataFiles files_;
};

}  // namespace backstep
