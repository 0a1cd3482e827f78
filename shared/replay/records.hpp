#pragma once

#include <filesystem>
#include <istream>
#include <memory>
#include <optional>
#include <string_view>

#include <backstep/error.hpp>
#include <backstep/types.hpp>

// The container of replays, reports and a server's log: a signature, a version, then checksummed
// records.

namespace backstep {

struct FileFormat {
  std::string_view signature;
  std::string_view name;  ///< For messages.
  std::uint32_t version = 0;
  std::uint32_t max_body_size = 0;
};

inline constexpr FileFormat replay_format{"BKSTPLAY", "replay", 1, 20 << 20};
inline constexpr FileFormat report_format{"BKSTDIFF", "desync report", 1, 64 << 20};

enum class RecordKind : std::uint8_t {
  header = 1,
  snapshot = 2,
  ticks = 3,
  epoch = 4,
  end = 5,
  report = 6,
  changes = 7,           ///< In a server's own log.
  first_optional = 128,  ///< A reader passes over the kinds from here on that it does not know.
  fatal_call = 129,
};

void append_preamble(Buffer& out, const FileFormat& format);
void append_record(Buffer& out, RecordKind kind, Bytes body);

struct Record {
  RecordKind kind{};
  Bytes body;              ///< Aligned for any type. It lasts until the next read.
  std::uint64_t next = 0;  ///< The offset of what follows.
  bool skimmed = false;    ///< If so, `body` is only the body's start, and has not been checked.
};

/// Reads the records of an untrusted file, and holds one at a time.
class RecordReader {
 public:
  static constexpr std::uint64_t first_offset = 12;

  static Expected<RecordReader> open(const std::filesystem::path& path, const FileFormat& format);
  static Expected<RecordReader> from_bytes(Bytes bytes, const FileFormat& format);
  static Expected<RecordReader> from_stream(std::unique_ptr<std::istream> stream,
                                            const FileFormat& format);

  /// Nothing if the file ends before the record does, or has only zeros from `offset` on. A large
  /// record of the kind `to_skim` is skimmed.
  Expected<std::optional<Record>> read(std::uint64_t offset,
                                       std::optional<RecordKind> to_skim = std::nullopt);

  [[nodiscard]] Error damaged(std::uint64_t offset, std::string_view what) const;

 private:
  RecordReader(std::unique_ptr<std::istream> stream, const FileFormat& format);
  bool fetch(std::uint64_t offset, std::size_t size);
  bool only_zeros_from(std::uint64_t offset);
  [[nodiscard]] Error unreadable() const;

  std::unique_ptr<std::istream> stream_;
  const FileFormat* format_;
  std::uint64_t size_ = 0;  ///< When it was opened; a server may still be appending.
  std::optional<std::uint64_t> position_;
  Buffer fetched_;
};

}  // namespace backstep
