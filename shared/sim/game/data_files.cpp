#include "sim/game/data_files.hpp"

#include <algorithm>

#include <backstep/state_hash.hpp>

#include "base/byte_io.hpp"
#include "base/utf8.hpp"

namespace backstep {

// A checkout on Windows may change the line endings of every file, and would then have the first
// of them blamed for a difference in another.
std::uint64_t fingerprint_lines(std::string_view text) {
  std::uint64_t digest = initial_digest;
  for (std::size_t end = text.find('\n'); end != std::string_view::npos; end = text.find('\n')) {
    std::string_view line = text.substr(0, end);
    if (line.ends_with('\r')) line.remove_suffix(1);
    digest = chain_digest(digest, state_hash(bytes_of(line)));
    text.remove_prefix(end + 1);
  }
  return chain_digest(digest, state_hash(bytes_of(text)));
}

void DataFileCollector::note_file(BackstepDataWatcher* watcher, const char* name,
                                  const BackstepBytes* contents) {
  if (name == nullptr) return;
  const std::string_view cut = std::string_view(name).substr(0, DataFile::max_name_size);
  DataFile file{.name = std::string(utf8_prefix(cut))};
  if (contents != nullptr) {
    file.fingerprint = fingerprint_lines(text_of(Bytes(contents->data, contents->size)));
  }
  auto& self = *static_cast<DataFileCollector*>(watcher->host);
  const std::scoped_lock lock(self.mutex_);
  if (self.on_file_) self.on_file_(name);
  const bool is_known =
      std::ranges::find(self.files_, file.name, &DataFile::name) != self.files_.end();
  if (!is_known && self.files_.size() < max_data_files) self.files_.push_back(std::move(file));
}

}  // namespace backstep
