#include "replay/replay_file.hpp"

#include <algorithm>

#include "base/byte_io.hpp"
#include "base/compression/compression.hpp"
#include "replay/tables.hpp"
#include "sim/match/tick_record.hpp"
#include "sim/match/timeline.hpp"

namespace backstep {
namespace {

struct SnapshotBody {
  Tick tick;
  std::uint32_t digest = 0;
  Bytes frame;
};

Tick read_tick_number(ByteReader& in) { return {static_cast<std::int64_t>(in.varint())}; }

std::optional<SnapshotBody> parse_snapshot(Bytes body) {
  ByteReader in(body);
  const SnapshotBody parsed{read_tick_number(in), in.get<std::uint32_t>(), in.rest()};
  if (!in.ok() || !is_plausible(parsed.tick)) return std::nullopt;
  return parsed;
}

/// Calls `visit` for each tick of a run, and returns the first one's number if all are sound.
std::optional<Tick> parse_ticks(Bytes body, const auto& visit) {
  ByteReader in(body);
  const Tick first = read_tick_number(in);
  do {
    const StoredTick tick{in.bytes(in.varint()), in.get<std::uint32_t>()};
    if (!in.ok() || tick.record.size() > max_record_size) return std::nullopt;
    visit(tick);
  } while (!in.at_end());
  return first;
}

/// The index of the last entry that begins at or before `tick`, or else 0.
template <class Entry>
std::size_t entry_at(const std::vector<Entry>& entries, Tick tick) {
  const auto after = std::ranges::upper_bound(entries, tick, {}, &Entry::first);
  return after == entries.begin() ? 0 : static_cast<std::size_t>(after - entries.begin()) - 1;
}

}  // namespace

Expected<ReplayFile> ReplayFile::open(const std::filesystem::path& path, OnDamage on_damage) {
  return index(RecordReader::open(path, replay_format), on_damage);
}

Expected<ReplayFile> ReplayFile::from_bytes(Bytes bytes, OnDamage on_damage) {
  return index(RecordReader::from_bytes(bytes, replay_format), on_damage);
}

Expected<ReplayFile> ReplayFile::from_stream(std::unique_ptr<std::istream> stream,
                                             OnDamage on_damage) {
  return index(RecordReader::from_stream(std::move(stream), replay_format), on_damage);
}

Expected<ReplayFile> ReplayFile::index(Expected<RecordReader> reader, OnDamage on_damage) {
  if (!reader) return reader.error();
  ReplayFile file(*std::move(reader));
  if (const Expected<> indexed = file.index_records(on_damage); !indexed) {
    const bool salvageable = indexed.error().code == ErrorCode::damaged && !file.chapters_.empty();
    if (on_damage != OnDamage::stop || !salvageable) return indexed.error();
    file.damage_ = indexed.error();
  }
  if (file.chapters_.empty()) {
    return Error{ErrorCode::damaged, "the replay is cut short before its first state"};
  }
  return file;
}

Expected<> ReplayFile::index_records(OnDamage on_damage) {
  std::optional<RecordKind> to_skim;
  if (on_damage == OnDamage::defer) to_skim = RecordKind::snapshot;
  std::vector<std::uint64_t> skimmed;
  for (;;) {
    auto read = reader_.read(whole_size_, to_skim);
    // The index takes only a snapshot's tick and digest. If those repeat what a checked record has
    // just said, they need no checksum of their own.
    if (read && *read && (*read)->skimmed && !follows((*read)->body))
      read = reader_.read(whole_size_);
    if (!read) return read.error();
    const std::optional<Record>& record = *read;
    if (!record) return check_unless_kept(skimmed);
    if (!index_record(*record)) {
      return reader_.damaged(whole_size_, "a record is malformed or out of place");
    }
    if (record->skimmed) skimmed.push_back(whole_size_);
    whole_size_ = record->next;
  }
}

// Nothing would ever read a snapshot that was withdrawn, or that repeats the one before.
Expected<> ReplayFile::check_unless_kept(const std::vector<std::uint64_t>& snapshot_offsets) {
  for (const std::uint64_t offset : snapshot_offsets) {
    if (std::ranges::binary_search(chapters_, offset, {}, &Chapter::offset)) continue;
    if (const Expected<Bytes> body = reread(offset); !body) return body.error();
  }
  return {};
}

bool ReplayFile::follows(Bytes snapshot_body) const {
  const std::optional<SnapshotBody> snapshot = parse_snapshot(snapshot_body);
  return snapshot && !chapters_.empty() && snapshot->tick == last_tick() &&
         snapshot->digest == last_digest_;
}

bool ReplayFile::index_record(const Record& record) {
  if (whole_size_ == RecordReader::first_offset) {
    auto header = record.kind == RecordKind::header ? decode_header(record.body) : std::nullopt;
    if (!header) return false;
    header_ = *std::move(header);
    return true;
  }
  if (record.kind == RecordKind::fatal_call) return index_fatal_call(record.body);
  if (record.kind >= RecordKind::first_optional) return true;
  if (end_) return false;
  if (record.kind == RecordKind::snapshot) return index_snapshot(record.body);
  if (chapters_.empty()) return false;
  if (record.kind == RecordKind::ticks) return index_ticks(record.body);
  if (record.kind == RecordKind::epoch && record.body.size() == sizeof header_.setup.epoch) {
    header_.setup.epoch = ByteReader(record.body).get<std::uint32_t>();
    return true;
  }
  if (record.kind != RecordKind::end) return false;
  std::optional<MatchEnd> end = decode_end(record.body);
  if (end && end->tick >= last_tick()) end_ = std::move(end);
  return end_.has_value();
}

bool ReplayFile::index_snapshot(Bytes body) {
  const std::optional<SnapshotBody> snapshot = parse_snapshot(body);
  if (!snapshot) return false;
  const Tick tick = snapshot->tick;
  const bool goes_on = follows(body);
  if (goes_on && tick == chapters_.back().first) return true;
  if (!goes_on) withdraw_from(tick);
  chapters_.push_back({tick, tick, goes_on, whole_size_});
  last_digest_ = snapshot->digest;
  return true;
}

void ReplayFile::withdraw_from(Tick tick) {
  fatal_call_.reset();
  while (!runs_.empty() && runs_.back().first >= tick) runs_.pop_back();
  while (!chapters_.empty() && chapters_.back().first >= tick) chapters_.pop_back();
  if (!chapters_.empty()) chapters_.back().last = std::min(last_tick(), tick - 1);
}

bool ReplayFile::index_ticks(Bytes body) {
  Tick last = last_tick();
  std::uint32_t digest = 0;
  const std::optional<Tick> first = parse_ticks(body, [&](const StoredTick& tick) {
    ++last;
    digest = tick.digest;
  });
  if (first != last_tick() + 1 || !is_plausible(last)) return false;
  runs_.push_back({*first, whole_size_});
  chapters_.back().last = last;
  last_digest_ = digest;
  fatal_call_.reset();
  return true;
}

bool ReplayFile::index_fatal_call(Bytes body) {
  ByteReader in(body);
  const auto call = in.get<GameCall>();  // A later table may have calls that this build lacks.
  const auto in_tick = in.get<std::uint8_t>();
  const Bytes argument = in.rest();
  if (!in.ok() || in_tick > 1 || argument.size() > max_record_size) return false;
  if (chapters_.empty() || end_) return false;
  fatal_call_ = FatalCall{call, in_tick == 1, {argument.begin(), argument.end()}};
  return true;
}

std::size_t ReplayFile::chapter_at(Tick tick) const { return entry_at(chapters_, tick); }

Expected<Bytes> ReplayFile::reread(std::uint64_t offset) {
  cached_ticks_.clear();
  const auto read = reader_.read(offset);
  if (!read) return read.error();
  if (!*read) return reader_.damaged(offset, "the file has changed since it was opened");
  return (*read)->body;
}

Expected<Buffer> ReplayFile::read_snapshot(const Chapter& chapter) {
  const Expected<Bytes> body = reread(chapter.offset);
  if (!body) return body.error();
  const std::optional<SnapshotBody> stored = parse_snapshot(*body);
  auto snapshot = stored ? decompress(stored->frame, max_snapshot_size) : std::nullopt;
  const auto view = snapshot ? view_snapshot(*snapshot) : std::nullopt;
  if (!view || view->tick != chapter.first ||
      static_cast<std::uint32_t>(view->digest) != stored->digest) {
    return reader_.damaged(chapter.offset, "a snapshot is malformed");
  }
  return *std::move(snapshot);
}

Expected<StoredTick> ReplayFile::read_tick(Tick tick) {
  const Run& run = runs_[entry_at(runs_, tick)];
  if (cached_ticks_.empty() || cached_first_ != run.first) {
    const Expected<Bytes> body = reread(run.offset);
    if (!body) return body.error();
    parse_ticks(*body, [this](const StoredTick& stored) { cached_ticks_.push_back(stored); });
    cached_first_ = run.first;
  }
  const auto index = static_cast<std::size_t>(tick - run.first);
  if (index < cached_ticks_.size()) return cached_ticks_[index];
  return reader_.damaged(run.offset, "the file has changed since it was opened");
}

}  // namespace backstep
