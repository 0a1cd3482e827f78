#pragma once

#include <backstep/client/options.hpp>

#include "client-sdk/recording/recording_writer.hpp"

namespace backstep {

/// Chooses what of a client's confirmed ticks goes into its replays, one for each match. It only
/// copies bytes. Ticks on which the client was wrong, or the disk behind, become a gap.
class Recorder {
 public:
  /// `target` is as ClientOptions::record_to.
  Recorder(GameIdentity game, std::string room, const std::string& target);

  void note_confirmed(const MatchSetup& match, const ConfirmedTick& confirmed);
  /// May be called again for the same match.
  void note_end(MatchId match, const MatchEnd& end);

  [[nodiscard]] std::shared_ptr<const Recording> status() const { return writer_.status(); }

 private:
  struct Progress {
    MatchId match{};
    SnapshotSchedule snapshots;
    bool unbroken = true;  ///< Whether the file leads up to the last confirmed tick.
    bool ended = false;
    Tick last;  ///< The last confirmed.
  };

  void begin(const MatchSetup& match, const ConfirmedTick& confirmed);

  GameIdentity game_;
  std::string room_;
  std::optional<Progress> progress_;
  RecordingWriter writer_;
};

}  // namespace backstep
