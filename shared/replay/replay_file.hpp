#pragma once

#include <filesystem>
#include <optional>
#include <vector>

#include <backstep/error.hpp>
#include <backstep/match_end.hpp>

#include "replay/records.hpp"
#include "replay/replay_header.hpp"
#include "sim/game/game_call.hpp"

namespace backstep {

/// One tick, as a replay holds it.
struct StoredTick {
  Bytes record;
  /// The low half. Digests are chained, so a difference that it missed would show on the next tick.
  std::uint32_t digest = 0;
};

/// An untrusted replay, read without the game. Opening it checks the records and makes an index,
/// but neither decompresses nor simulates anything. The file stays open, and is read as needed.
class ReplayFile {
 public:
  /// What to make of damage after the first snapshot.
  enum class OnDamage : std::uint8_t {
    fail,  ///< An error.
    stop,  ///< The replay ends before the first bad record.
    /// An error too; but in a snapshot that `follows`, perhaps only once that is read. Opening then
    /// takes no longer for a large state than for a small one.
    defer,
  };

  /// A snapshot in the file, and the unbroken ticks that lead from it to the next one.
  struct Chapter {
    Tick first;            ///< The tick of the snapshot.
    Tick last;             ///< Not after the next chapter's `first`.
    bool follows = false;  ///< Whether the chapter before leads to this one's snapshot.
    std::uint64_t offset = 0;
  };

  /// A file that is cut short opens, if it reaches the end of its first snapshot.
  static Expected<ReplayFile> open(const std::filesystem::path& path,
                                   OnDamage on_damage = OnDamage::fail);
  static Expected<ReplayFile> from_bytes(Bytes bytes, OnDamage on_damage = OnDamage::fail);
  static Expected<ReplayFile> from_stream(std::unique_ptr<std::istream> stream, OnDamage on_damage);

  /// Its setup has the latest epoch.
  [[nodiscard]] const ReplayHeader& header() const { return header_; }
  /// Nothing if the file is cut short, or its match is still being played.
  [[nodiscard]] const std::optional<MatchEnd>& end() const { return end_; }
  /// The call into the game that failed after last_tick(), if any. The file may yet lack its end.
  [[nodiscard]] const std::optional<FatalCall>& fatal_call() const { return fatal_call_; }
  /// What OnDamage::stop stopped at, if anything.
  [[nodiscard]] const std::optional<Error>& damage() const { return damage_; }
  /// Where the last whole record ends.
  [[nodiscard]] std::uint64_t whole_size() const { return whole_size_; }

  [[nodiscard]] Tick first_tick() const { return chapters_.front().first; }
  [[nodiscard]] Tick last_tick() const { return chapters_.back().last; }
  /// In order of their ticks. There is at least one.
  [[nodiscard]] const std::vector<Chapter>& chapters() const { return chapters_; }
  /// The index of the last chapter that begins at or before `tick`, or else 0.
  [[nodiscard]] std::size_t chapter_at(Tick tick) const;

  Expected<Buffer> read_snapshot(const Chapter& chapter);
  /// `tick` lies in some chapter's (first, last]. The bytes last until the next read.
  Expected<StoredTick> read_tick(Tick tick);

 private:
  /// A record of ticks.
  struct Run {
    Tick first;
    std::uint64_t offset = 0;
  };

  explicit ReplayFile(RecordReader reader) : reader_(std::move(reader)) {}
  static Expected<ReplayFile> index(Expected<RecordReader> reader, OnDamage on_damage);
  Expected<> index_records(OnDamage on_damage);
  Expected<> check_unless_kept(const std::vector<std::uint64_t>& snapshot_offsets);
  [[nodiscard]] bool follows(Bytes snapshot_body) const;
  [[nodiscard]] bool index_record(const Record& record);
  [[nodiscard]] bool index_snapshot(Bytes body);
  [[nodiscard]] bool index_ticks(Bytes body);
  [[nodiscard]] bool index_fatal_call(Bytes body);
  void withdraw_from(Tick tick);
  Expected<Bytes> reread(std::uint64_t offset);

  RecordReader reader_;
  ReplayHeader header_;
  std::optional<MatchEnd> end_;
  std::optional<FatalCall> fatal_call_;
  std::optional<Error> damage_;
  std::uint64_t whole_size_ = RecordReader::first_offset;
  std::uint32_t last_digest_ = 0;
  std::vector<Chapter> chapters_;
  std::vector<Run> runs_;

  /// The run that read_tick() last used, as views into the reader's record.
  Tick cached_first_;
  std::vector<StoredTick> cached_ticks_;
};

}  // namespace backstep
