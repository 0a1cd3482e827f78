#pragma once

#include <optional>

#include "replay/replay_encoder.hpp"
#include "replay/replay_file.hpp"
#include "server/storage/data_folder.hpp"
#include "server/storage/journal/ring_entry.hpp"
#include "sim/game/game_call.hpp"

namespace backstep {

/// Appends to one match's replay. An entry that it has had before, in this run or the last, changes
/// nothing. What the disk refuses is kept, to be written again.
class ReplayWriter {
 public:
  /// `folder` must outlive either. `snapshot` is sound.
  static ReplayWriter begin(const DataFolder& folder, const ReplayHeader& header, Bytes snapshot);
  /// Goes on with what an earlier run wrote.
  static ReplayWriter reopen(const DataFolder& folder, const ReplayFile& file);
  /// Writes a replay anew, and goes on with it. `file` reads all of `bytes`.
  static ReplayWriter copy(const DataFolder& folder, const ReplayFile& file, Buffer bytes);

  void add(const RingEntry& entry);
  void begin_epoch(std::uint32_t epoch);
  /// Nothing that is added afterwards counts.
  void end(const MatchEnd& end, const std::optional<FatalCall>& fatal_call = {});

  /// The end that the file had when it was reopened.
  [[nodiscard]] const std::optional<MatchEnd>& earlier_end() const { return earlier_end_; }
  /// Whether it is passing over ticks until a snapshot comes.
  [[nodiscard]] bool in_gap() const { return in_gap_; }

  /// Hands what was added to the disk.
  DiskResult<> write();
  /// Waits until that is on the disk. The file's name is not, until its folder is synced too.
  DiskResult<> sync();
  /// Gives up on what the disk has refused, which leaves a gap.
  void drop_unwritten();

 private:
  /// How far the file goes.
  struct Extent {
    std::uint64_t size = 0;
    Tick last_tick;
    Tick last_snapshot;
  };

  ReplayWriter(const DataFolder& folder, MatchId match, ReplayEncoder encoder, Extent synced)
      : folder_(&folder),
        path_(folder.replay(match)),
        encoder_(std::move(encoder)),
        last_snapshot_(synced.last_snapshot),
        synced_(synced) {}

  const DataFolder* folder_;
  Path path_;
  ReplayEncoder encoder_;
  std::optional<MatchEnd> earlier_end_;
  Tick last_snapshot_;
  bool in_gap_ = false;
  bool ended_ = false;

  Extent synced_;
  Buffer pending_;                 ///< What follows that.
  std::optional<Extent> written_;  ///< With `pending_`, from a write until its sync.
  bool is_trimmed_ = false;        ///< Whether the file holds nothing else past `synced_`.
};

/// The replay as far as it is whole.
Expected<ReplayFile> open_replay(const DataFolder& folder, MatchId match);

}  // namespace backstep
