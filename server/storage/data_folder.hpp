#pragma once

#include <vector>

#include "server/platform/disk.hpp"
#include "sim/match/match_setup.hpp"
#include "text/values.hpp"

namespace backstep {

/// Where a server's files lie. Every name is made from numbers, never from a user's text.
class DataFolder {
 public:
  /// Makes the folder if need be. `disk` must outlive the result. `bucket_url` is where its replays
  /// and reports are uploaded to, if anywhere.
  static Expected<DataFolder> open(Disk& disk, const Path& root, std::string bucket_url = "");

  [[nodiscard]] Disk& disk() const { return *disk_; }
  [[nodiscard]] const Path& root() const { return root_; }
  [[nodiscard]] Path replays() const { return root_ / "replays"; }
  [[nodiscard]] Path results() const { return root_ / "results"; }
  [[nodiscard]] Path reports() const { return root_ / "desyncs"; }
  [[nodiscard]] Path builds() const { return root_ / "builds"; }
  [[nodiscard]] Path game_data() const { return root_ / "game-data"; }
  [[nodiscard]] Path journal() const { return root_ / "journal"; }

  [[nodiscard]] Path lock() const { return journal() / "lock"; }
  /// An empty file, which says that the last server was in a fleet.
  [[nodiscard]] Path fleet_mark() const { return journal() / "fleet"; }
  [[nodiscard]] Path ring() const { return journal() / "ring"; }
  [[nodiscard]] Path ring(std::size_t number) const {
    return journal() / ("ring-" + std::to_string(number));
  }
  [[nodiscard]] Path log() const { return journal() / "log"; }
  [[nodiscard]] Path result_index() const { return journal() / "results"; }
  [[nodiscard]] Path replay(MatchId match) const { return replays() / (name(match) + ".replay"); }
  /// What was recorded here of a match that has left, if the next server lacks some of it.
  [[nodiscard]] Path replay_part(MatchId match, std::uint32_t term) const {
    return replays() / (name(match) + "-" + std::to_string(term) + ".replay");
  }
  [[nodiscard]] Path result(MatchId match) const { return results() / (name(match) + ".json"); }
  [[nodiscard]] Path report(MatchId match, Tick tick, PlayerId player) const {
    return reports() / (name(match) + "-" + std::to_string(tick.number) + "-" +
                        player_text(player) + ".desync");
  }

  /// Where a replay or a report is uploaded to. Empty if none is.
  [[nodiscard]] std::string url_of(const Path& file) const;
  /// An empty file, which says that it has been.
  [[nodiscard]] Path upload_receipt(const Path& file) const {
    return root_ / "uploaded" / file.filename();
  }
  [[nodiscard]] bool awaits_upload(const Path& file) const {
    return !bucket_url_.empty() && !disk_->status(upload_receipt(file));
  }

  /// The matches that have a file with this extension in one of the folders.
  [[nodiscard]] std::vector<MatchId> matches_in(const Path& folder,
                                                std::string_view extension) const;
  /// The rings that have a number.
  [[nodiscard]] std::vector<Path> other_rings() const;
  /// How much the desync reports take.
  [[nodiscard]] std::uint64_t report_bytes() const;

  /// Makes an empty file, and its folder again if someone has deleted that.
  DiskResult<> create(const Path& file) const;
  /// Makes a file that is whole or absent, even after a power cut. One that exists is left alone.
  /// Its name is safe once its folder has been synced. For one thread at a time in each folder.
  DiskResult<> write_once(const Path& file, Bytes bytes) const;
  /// Up to `most` bytes from `offset` on.
  DiskResult<std::string> read(const Path& file, std::size_t most, std::uint64_t offset = 0) const;

  static std::string name(MatchId match) { return hash_text(std::uint64_t(match)); }

 private:
  DataFolder(Disk& disk, Path root, std::string bucket_url)
      : disk_(&disk), root_(std::move(root)), bucket_url_(std::move(bucket_url)) {}

  Disk* disk_;
  Path root_;
  std::string bucket_url_;
};

}  // namespace backstep
