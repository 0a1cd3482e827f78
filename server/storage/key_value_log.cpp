#include "server/storage/key_value_log.hpp"

#include "base/byte_io.hpp"
#include "replay/records.hpp"
#include "schemas/convert.hpp"
#include "schemas/journal_generated.h"

namespace backstep {
namespace {

/// Its version is that of the data folder.
constexpr FileFormat log_format{"BKSTSLOG", "server's log of rooms", 2, 1U << 31};

constexpr std::size_t entry_overhead = 48;
constexpr std::size_t capacity_step = 64 << 10;

using Entries = std::map<KeyValueLog::Key, Buffer>;

/// A record that gives each of `keys` its value in `entries`, or erases it.
void append_changes(Buffer& out, std::uint64_t generation, const Entries& entries,
                    const auto& keys) {
  fb::Builder builder;
  std::vector<flatbuffers::Offset<fb::LogEntry>> changes;
  for (const KeyValueLog::Key& key : keys) {
    const auto found = entries.find(key);
    const auto value = found != entries.end() ? fb::write_bytes(builder, found->second) : 0;
    changes.push_back(fb::CreateLogEntry(builder, std::uint8_t(key.space), key.id, value));
  }
  const auto root = fb::CreateLogChanges(builder, generation, builder.CreateVector(changes));
  append_record(out, RecordKind::changes, fb::finish(builder, root));
}

}  // namespace

KeyValueLog::KeyValueLog(Disk& disk, const Path& stem)
    : disk_(&disk), files_{stem.string() + "-0", stem.string() + "-1"} {}

Expected<KeyValueLog> KeyValueLog::open(Disk& disk, const Path& stem) {
  KeyValueLog log(disk, stem);
  for (std::size_t file = 0; file < log.files_.size(); ++file) {
    if (auto loaded = log.load(file); !loaded) {
      return Error{loaded.error().code, log.files_[file].string() + ": " + loaded.error().message};
    }
  }
  if (auto secured = log.secure_what_was_read(); !secured) return secured.error();
  return log;
}

DiskResult<> KeyValueLog::secure_what_was_read() {
  // The last run's sync may have failed or never come, and the other file is about to be replaced.
  const std::optional<std::uint64_t> size = std::exchange(end_, std::nullopt);
  if (!size) return {};
  const Path& file = files_[current_];
  const DiskResult<std::unique_ptr<std::istream>> stream = disk_->read(file);
  if (!stream) return stream.error();
  std::string bytes(*size, '\0');
  if (!(*stream)->read(bytes.data(), std::ssize(bytes))) {
    return DiskError{{ErrorCode::io, "could not read " + file.string()}};
  }
  if (auto wrote = disk_->write(file, 0, bytes_of(bytes)); !wrote) return wrote;
  return disk_->sync(file);
}

Expected<> KeyValueLog::load(std::size_t file) {
  DiskResult<std::unique_ptr<std::istream>> stream = disk_->read(files_[file]);
  if (!stream)
    return stream.error().cause == DiskError::Cause::missing ? Expected<>{} : stream.error();
  // Damage is where a write was cut short, or where an older generation's records begin.
  const auto unless_damaged = [](const Error& error) {
    return error.code == ErrorCode::damaged ? Expected<>{} : error;
  };
  Expected<RecordReader> reader = RecordReader::from_stream(*std::move(stream), log_format);
  if (!reader) return unless_damaged(reader.error());

  for (std::uint64_t offset = RecordReader::first_offset;;) {
    const Expected<std::optional<Record>> record = reader->read(offset);
    if (!record) return unless_damaged(record.error());
    const auto* const changes = *record ? fb::verified<fb::LogChanges>((*record)->body) : nullptr;
    if (changes == nullptr) return {};
    if (offset == RecordReader::first_offset) {
      if (changes->generation() <= generation_) return {};
      entries_.clear();
      size_ = 0;
      generation_ = changes->generation();
      current_ = file;
    }
    if (changes->generation() != generation_) return {};
    for (const fb::LogEntry* const entry : *changes->entries()) {
      const Key key{Space{entry->space()}, entry->id()};
      if (entry->value() != nullptr) {
        put(key, fb::read_bytes(entry->value()));
      } else {
        erase(key);
      }
    }
    offset = (*record)->next;
    end_ = offset;
  }
}

void KeyValueLog::put(Key key, Buffer value) {
  erase(key);
  size_ += value.size() + entry_overhead;
  entries_.emplace(key, std::move(value));
  changed_.insert(key);
}

void KeyValueLog::erase(Key key) {
  const auto removed = entries_.extract(key);
  if (!removed) return;
  size_ -= removed.mapped().size() + entry_overhead;
  changed_.insert(key);
}

DiskResult<> KeyValueLog::reserve(std::size_t headroom) {
  // Twice over, so that changes fill as much again before the whole is written anew.
  const std::uint64_t wanted = 2 * (size_ + headroom);
  if (capacity_ > 0 && wanted <= capacity_) return {};
  const std::uint64_t capacity = (wanted / capacity_step + 1) * capacity_step;
  for (const Path& file : files_) {
    if (auto reserved = disk_->reserve(file, capacity); !reserved) return reserved;
  }
  if (capacity_ == 0) {
    if (auto synced = disk_->sync(files_[0].parent_path()); !synced) return synced;
  }
  capacity_ = capacity;
  return {};
}

DiskResult<> KeyValueLog::commit() {
  if (changed_.empty()) return {};
  const std::optional<std::uint64_t> offset = std::exchange(end_, std::nullopt);
  if (!offset) return begin_generation();
  Buffer record;
  append_changes(record, generation_, entries_, changed_);
  if (*offset + record.size() > capacity_) return begin_generation();
  return write(current_, *offset, record);
}

DiskResult<> KeyValueLog::begin_generation() {
  if (capacity_ == 0) {
    if (auto reserved = reserve(0); !reserved) return reserved;
  }
  Buffer whole;
  append_preamble(whole, log_format);
  append_changes(whole, ++generation_, entries_, std::views::keys(entries_));
  return write(1 - current_, 0, whole);
}

DiskResult<> KeyValueLog::write(std::size_t file, std::uint64_t offset, Bytes bytes) {
  if (auto wrote = disk_->write(files_[file], offset, bytes); !wrote) return wrote;
  if (auto synced = disk_->sync(files_[file]); !synced) return synced;
  current_ = file;
  end_ = offset + bytes.size();
  changed_.clear();
  return {};
}

}  // namespace backstep
