#pragma once

#include <vector>

#include "server/platform/files.hpp"
#include "sim/match/match_setup.hpp"
#include "text/values.hpp"

namespace backstep {

/// Where a server's files lie. Every name is made from numbers, never from a user's text.
class DataFolder {
 public:
  /// Makes the folder if need be. Nobody else can open it until the result is unlocked or gone.
  static Expected<DataFolder> open(const Path& root);
  void unlock() { lock_ = Descriptor{}; }

  [[nodiscard]] const Path& root() const { return root_; }
  [[nodiscard]] Path replays() const { return root_ / "replays"; }
  [[nodiscard]] Path results() const { return root_ / "results"; }
  [[nodiscard]] Path reports() const { return root_ / "desyncs"; }
  [[nodiscard]] Path journal() const { return root_ / "journal"; }

  [[nodiscard]] Path ring() const { return journal() / "ring"; }
  [[nodiscard]] Path replay(MatchId match) const { return replays() / (name(match) + ".replay"); }
  [[nodiscard]] Path result(MatchId match) const { return results() / (name(match) + ".json"); }
  /// Exists for as long as the match is unfinished.
  [[nodiscard]] Path notes(MatchId match) const { return journal() / (name(match) + ".live"); }
  [[nodiscard]] Path report(MatchId match, Tick tick, PlayerId player) const {
    return reports() / (name(match) + "-" + std::to_string(tick.number) + "-" +
                        player_text(player) + ".desync");
  }

  [[nodiscard]] std::vector<MatchId> unfinished_matches() const;
  /// How much the desync reports take.
  [[nodiscard]] std::uint64_t report_bytes() const;
  /// Deletes the replays of finished matches that are older than `age`, and says how many.
  [[nodiscard]] std::size_t delete_old_replays(Duration age) const;

  static std::string name(MatchId match) { return hash_text(std::uint64_t(match)); }

 private:
  Path root_;
  Descriptor lock_;
};

}  // namespace backstep
