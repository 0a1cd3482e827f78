#include "replay/records.hpp"

#include <cerrno>
#include <fstream>
#include <sstream>

#include <backstep/state_hash.hpp>

#include "base/byte_io.hpp"

namespace backstep {
namespace {

/// The kind, the body's size and checksum, then a checksum of those. Without the last, a damaged
/// size would pass for a file that is cut short.
constexpr std::size_t checked_head_size = 9;
constexpr std::size_t head_size = checked_head_size + 4;

/// Below this size, reading a body costs no more than seeking past it.
constexpr std::size_t least_size_to_skim = 16 << 10;
constexpr std::size_t skimmed_size = 64;

std::uint32_t checksum(Bytes bytes) {
  return static_cast<std::uint32_t>(chain_digest(initial_digest, state_hash(bytes)));
}

ByteWriter extend(Buffer& out, std::size_t size) {
  out.resize(out.size() + size);
  return ByteWriter(MutableBytes(out).last(size));
}

}  // namespace

void append_preamble(Buffer& out, const FileFormat& format) {
  ByteWriter writer = extend(out, RecordReader::first_offset);
  writer.bytes(bytes_of(format.signature));
  writer.put(format.version);
}

void append_record(Buffer& out, RecordKind kind, Bytes body) {
  ByteWriter writer = extend(out, head_size + body.size());
  writer.put(kind);
  writer.put(static_cast<std::uint32_t>(body.size()));
  writer.put(checksum(body));
  writer.put(checksum(writer.written()));
  writer.bytes(body);
}

RecordReader::RecordReader(std::unique_ptr<std::istream> stream, const FileFormat& format)
    : stream_(std::move(stream)), format_(&format) {
  size_ = std::max<std::streamoff>(stream_->seekg(0, std::ios::end).tellg(), 0);
}

Expected<RecordReader> RecordReader::open(const std::filesystem::path& path,
                                          const FileFormat& format) {
  const std::string cannot = "cannot open the " + std::string(format.name) + ": ";
  std::error_code error;
  if (!std::filesystem::is_regular_file(path, error)) {
    return Error{ErrorCode::io, cannot + (error ? error.message() : "it is not a regular file")};
  }
  auto stream = std::make_unique<std::ifstream>(path, std::ios::binary);
  if (!*stream) return Error{ErrorCode::io, cannot + std::generic_category().message(errno)};
  return from_stream(std::move(stream), format);
}

Expected<RecordReader> RecordReader::from_bytes(Bytes bytes, const FileFormat& format) {
  return from_stream(std::make_unique<std::istringstream>(std::string(text_of(bytes))), format);
}

Expected<RecordReader> RecordReader::from_stream(std::unique_ptr<std::istream> stream,
                                                 const FileFormat& format) {
  RecordReader reader(std::move(stream), format);
  const std::string name(format.name);
  if (!reader.fetch(0, std::min(first_offset, reader.size_))) return reader.unreadable();
  const std::string_view start = text_of(reader.fetched_);
  if (!format.signature.starts_with(start.substr(0, format.signature.size()))) {
    return Error{ErrorCode::damaged, "this is not a Backstep " + name};
  }
  // The first read() finds a file with no whole preamble to be cut short.
  if (start.size() < first_offset) return reader;
  const auto version = ByteReader(Bytes(reader.fetched_).last(4)).get<std::uint32_t>();
  if (version == format.version) return reader;
  // No build has written version 0: it is a write that was cut short, in space that was reserved.
  return Error{version == 0 ? ErrorCode::damaged : ErrorCode::incompatible,
               "the " + name + " has format version " + std::to_string(version) +
                   ", but this build reads version " + std::to_string(format.version)};
}

Expected<std::optional<Record>> RecordReader::read(std::uint64_t offset,
                                                   std::optional<RecordKind> to_skim) {
  const std::optional<Record> cut_short;
  if (offset + head_size > size_) return cut_short;
  if (!fetch(offset, head_size)) return unreadable();
  ByteReader head(fetched_);
  const auto kind = head.get<RecordKind>();
  const auto size = head.get<std::uint32_t>();
  const auto body_checksum = head.get<std::uint32_t>();
  if (head.get<std::uint32_t>() != checksum(Bytes(fetched_).first(checked_head_size))) {
    if (only_zeros_from(offset)) return cut_short;
    return damaged(offset, "a record's head fails its checksum");
  }
  if (size > format_->max_body_size) return damaged(offset, "a record is too large");
  const std::uint64_t next = offset + head_size + size;
  if (next > size_) return cut_short;
  const bool skimmed = kind == to_skim && size >= least_size_to_skim;
  if (!fetch(offset + head_size, skimmed ? skimmed_size : size)) return unreadable();
  if (!skimmed && checksum(fetched_) != body_checksum) {
    return damaged(offset, "a record fails its checksum");
  }
  return std::optional(Record{kind, fetched_, next, skimmed});
}

bool RecordReader::fetch(std::uint64_t offset, std::size_t size) {
  // Seeking drops the stream's buffer, so reading in order avoids it.
  if (position_ != offset) {
    stream_->clear();
    stream_->seekg(static_cast<std::streamoff>(offset));
  }
  fetched_.resize(size);
  stream_->read(reinterpret_cast<char*>(fetched_.data()), static_cast<std::streamsize>(size));
  position_ = *stream_ ? std::optional(offset + size) : std::nullopt;
  return position_.has_value();
}

// A power cut can leave a file longer than what reached the disk, and the rest reads as zeros.
bool RecordReader::only_zeros_from(std::uint64_t offset) {
  constexpr std::uint64_t chunk_size = 64 << 10;
  for (; offset < size_; offset += chunk_size) {
    if (!fetch(offset, std::min(chunk_size, size_ - offset))) return false;
    if (std::ranges::any_of(fetched_, [](std::uint8_t byte) { return byte != 0; })) return false;
  }
  return true;
}

Error RecordReader::damaged(std::uint64_t offset, std::string_view what) const {
  return {ErrorCode::damaged, "the " + std::string(format_->name) + " is damaged at byte " +
                                  std::to_string(offset) + ": " + std::string(what)};
}

Error RecordReader::unreadable() const {
  return {ErrorCode::io, "the " + std::string(format_->name) + " could not be read"};
}

}  // namespace backstep
