#pragma once

#include <atomic>
#include <filesystem>
#include <map>
#include <memory>
#include <mutex>
#include <span>

#include <backstep/error.hpp>

#include "sim/game/data_files.hpp"

namespace backstep {

/// A game's read-only data for one set of match options. Empty for a game that has none.
struct GameData {
  std::shared_ptr<void> data;
  std::uint64_t fingerprint = 0;
  std::shared_ptr<const DataFiles> files;  ///< Null or empty if the game does not tell them.
};

/// Loads a game's data, and shares it for as long as someone holds it and its files stay as they
/// are. Any thread may use it.
class DataCache {
 public:
  /// Looking at more files could cost more than loading, so such data is loaded every time.
  static constexpr std::size_t max_folder_entries = 4096;

  /// `table` must outlive the cache.
  DataCache(const BackstepGame& table, std::string folder)
      : table_(&table), folder_(std::move(folder)) {}

  /// As LoadedGame's load_data(), find_data() and reload_data().
  Expected<GameData> load(const std::string& options, DataFiles* files_of_failure) {
    return load({options, folder_}, files_of_failure);
  }
  std::optional<GameData> find(const std::string& options, std::uint64_t fingerprint) {
    return find({options, folder_}, fingerprint);
  }
  Expected<GameData> reload(const std::string& options, std::uint64_t fingerprint,
                            std::span<const std::string> copies);

 private:
  struct Key {
    std::string options;
    std::string folder;

    auto operator<=>(const Key&) const = default;
  };

  /// The files that some data was made from, or else their whole folder, each with its stamp at the
  /// time. A file that was absent has none.
  using Sources = std::map<std::filesystem::path, std::optional<std::uint64_t>>;

  /// What the latest look at the files gave, for one key.
  struct Entry {
    std::atomic<std::uint64_t> looks_begun = 0;
    std::mutex mutex;  ///< Held throughout a look. It guards what follows.
    std::uint64_t looks_finished = 0;
    std::optional<Error> failure;
    std::shared_ptr<const DataFiles> files;
    std::weak_ptr<void> data;
    std::uint64_t fingerprint = 0;
    std::optional<Sources> sources;  ///< If they can be trusted to show an edit.
  };

  Expected<GameData> load(const Key& key, DataFiles* files_of_failure);
  std::optional<GameData> find(const Key& key, std::uint64_t fingerprint);
  std::shared_ptr<Entry> entry_for(const Key& key);
  std::shared_ptr<void> refresh(Entry& entry, const Key& key, std::shared_ptr<void> held) const;

  const BackstepGame* table_;
  std::string folder_;
  std::mutex mutex_;
  std::map<Key, std::shared_ptr<Entry>> entries_;
};

}  // namespace backstep
