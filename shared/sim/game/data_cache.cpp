#include "sim/game/data_cache.hpp"

#include <algorithm>

#include "base/utf8_path.hpp"
#include "sim/game/folder_stamp.hpp"
#include "sim/game/guard.hpp"

namespace backstep {
namespace {

std::optional<FolderStamp> stamp_of(const std::filesystem::path& source) {
  return stamp_folder(source, DataCache::max_folder_entries);
}

std::optional<std::uint64_t> hash_of(const std::optional<FolderStamp>& stamp) {
  return stamp ? std::optional(stamp->hash) : std::nullopt;
}

Expected<> give_watcher(const BackstepGame& table, BackstepDataWatcher* watcher) {
  if (table.watch_data == nullptr) return {};
  return guarded("watch_data", [&] { table.watch_data(watcher); });
}

}  // namespace

Expected<GameData> DataCache::load(const Key& key, DataFiles* files_of_failure) {
  if (table_->load_data == nullptr) return GameData{};

  const std::shared_ptr<Entry> entry = entry_for(key);
  const std::uint64_t looks_before_arrival = entry->looks_begun;
  const std::scoped_lock lock(entry->mutex);
  std::shared_ptr<void> data = entry->data.lock();
  // A look that began after this call did has seen every edit that the caller could know of.
  const bool is_served = entry->looks_finished > looks_before_arrival && (data || entry->failure);
  if (!is_served) {
    const std::uint64_t look = ++entry->looks_begun;
    data = refresh(*entry, key, std::move(data));
    entry->looks_finished = look;
  }
  if (!entry->failure) return GameData{std::move(data), entry->fingerprint, entry->files};
  if (files_of_failure != nullptr) *files_of_failure = *entry->files;
  return *entry->failure;
}

Expected<GameData> DataCache::reload(const std::string& options, std::uint64_t fingerprint,
                                     std::span<const std::string> copies) {
  std::vector<Key> keys{{options, folder_}};
  for (const std::string& copy : copies) keys.push_back({options, copy});
  for (const Key& key : keys) {
    if (std::optional<GameData> held = find(key, fingerprint)) return *std::move(held);
  }
  Expected<GameData> current = load(keys.front(), nullptr);
  if (current && current->fingerprint == fingerprint) return current;
  for (const Key& key : std::span(keys).subspan(1)) {
    Expected<GameData> kept = load(key, nullptr);
    if (kept && kept->fingerprint == fingerprint) return kept;
  }
  return current;
}

std::optional<GameData> DataCache::find(const Key& key, std::uint64_t fingerprint) {
  if (table_->load_data == nullptr) return std::nullopt;

  const std::shared_ptr<Entry> entry = entry_for(key);
  const std::scoped_lock lock(entry->mutex);
  std::shared_ptr<void> data = entry->data.lock();
  if (!data || entry->failure || entry->fingerprint != fingerprint) return std::nullopt;
  return GameData{std::move(data), fingerprint, entry->files};
}

// Returns what the files hold now, which is `held` if that is no different; null after a failure.
std::shared_ptr<void> DataCache::refresh(Entry& entry, const Key& key,
                                         std::shared_ptr<void> held) const {
  const auto is_unchanged = [](const auto& source) {
    return hash_of(stamp_of(source.first)) == source.second;
  };
  if (held && entry.sources && std::ranges::all_of(*entry.sources, is_unchanged)) return held;

  const std::filesystem::path folder = utf8_path(key.folder.empty() ? "." : key.folder);
  std::optional<Sources> sources(std::in_place);
  const auto add_source = [&](const std::filesystem::path& source) {
    const std::optional<FolderStamp> stamp = sources ? stamp_of(source) : std::nullopt;
    const bool is_telling = stamp ? stamp->is_settled : source != folder;
    if (sources && is_telling && sources->size() < max_folder_entries) {
      sources->emplace(source, hash_of(stamp));
    } else {
      sources.reset();
    }
  };
  // It is stamped first, so that an edit during the load shows as a change the next time.
  if (table_->watch_data == nullptr) add_source(folder);
  DataFileCollector files([&](const char* name) { add_source(folder / utf8_path(name)); });
  std::uint64_t fingerprint = 0;
  void* made = nullptr;
  Expected<> called = give_watcher(*table_, files.watcher());
  if (called) {
    called = guarded_fallible("load_data", [&](BackstepFailure* failure) {
      made = table_->load_data(key.options.c_str(), key.folder.c_str(), &fingerprint, failure);
      return made != nullptr;
    });
    static_cast<void>(give_watcher(*table_, nullptr));  // The load's outcome stands regardless.
  }
  entry.files = std::make_shared<const DataFiles>(files.take());
  if (!called) {
    entry.failure = called.error();
    entry.sources.reset();
    return nullptr;
  }

  std::shared_ptr<void> loaded(made, table_->free_data);
  entry.failure.reset();
  entry.sources = std::move(sources);
  if (held && fingerprint == entry.fingerprint) return held;
  entry.data = loaded;
  entry.fingerprint = fingerprint;
  return loaded;
}

std::shared_ptr<DataCache::Entry> DataCache::entry_for(const Key& key) {
  const std::scoped_lock lock(mutex_);
  std::erase_if(entries_, [](const auto& entry) {
    if (entry.second.use_count() > 1) return false;  // Someone is loading it, or about to.
    const std::scoped_lock loaded(entry.second->mutex);
    return entry.second->data.expired();
  });
  std::shared_ptr<Entry>& entry = entries_[key];
  if (!entry) entry = std::make_shared<Entry>();
  return entry;
}

}  // namespace backstep
