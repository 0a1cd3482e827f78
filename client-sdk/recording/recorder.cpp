#include "client-sdk/recording/recorder.hpp"

#include <ctime>
#include <utility>

#include "base/utf8_path.hpp"

namespace backstep {

Recorder::Recorder(GameIdentity game, std::string room, const std::string& target)
    : game_(std::move(game)), room_(std::move(room)), writer_(utf8_path(target)) {}

void Recorder::note_confirmed(const MatchSetup& match, const ConfirmedTick& confirmed) {
  if (!progress_ || progress_->match != match.id) return begin(match, confirmed);
  Progress& progress = *progress_;
  if (progress.ended) return;
  progress.last = confirmed.tick;

  progress.unbroken =
      progress.unbroken && confirmed.agreed && !confirmed.loaded &&
      writer_.push(RecordingWriter::AddTick{confirmed.tick, confirmed.digest}, confirmed.record);
  const bool wanted =
      !progress.unbroken || progress.snapshots.due(confirmed.tick, confirmed.snapshot.size());
  if (wanted && confirmed.agreed &&
      writer_.push(RecordingWriter::AddSnapshot{match.epoch}, confirmed.snapshot)) {
    progress.snapshots.taken(confirmed.tick);
    progress.unbroken = true;
  }
}

void Recorder::begin(const MatchSetup& match, const ConfirmedTick& confirmed) {
  progress_.reset();
  if (!confirmed.agreed) return;
  const ReplayHeader header{game_, match, room_, std::time(nullptr), true};
  if (writer_.push(std::make_unique<const ReplayHeader>(header), confirmed.snapshot)) {
    progress_ = {.match = match.id,
                 .snapshots = SnapshotSchedule(game_.tick_rate, confirmed.tick),
                 .last = confirmed.tick};
  }
}

void Recorder::note_end(MatchId match, const MatchEnd& end) {
  if (!progress_ || progress_->match != match || std::exchange(progress_->ended, true)) return;
  // A server that lost ticks may have ended the match before the last that this client has.
  if (end.tick >= progress_->last) writer_.push(end, {});
}

}  // namespace backstep
