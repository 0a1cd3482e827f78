#include "client-sdk/core/connection/desync_reporter.hpp"

#include <algorithm>

#include "base/compression/compression.hpp"

namespace backstep {
namespace {

constexpr Duration report_interval = std::chrono::milliseconds{200};

}  // namespace

void DesyncReporter::capture(const Predictor& predictor) {
  if (report_) {
    ++report_->repeats;
    return;
  }
  // A tick's check is short enough to pass by chance, so the fault may be a tick older than it
  // seems.
  report_ = {.first_tick = predictor.oldest_kept() + 1};
  if (!awaiting_answer_) states_.clear();
  for (Tick tick = report_->first_tick; tick <= predictor.confirmed(); ++tick) {
    const SnapshotView snapshot = *view_snapshot(*predictor.snapshot(tick));
    report_->digests.push_back(snapshot.digest);
    if (!awaiting_answer_)
      states_.push_back({tick, {snapshot.state.begin(), snapshot.state.end()}});
  }
}

void DesyncReporter::send(Connection& connection, Instant now) {
  if (const std::optional<message::StateRequest> answer = std::exchange(answer_, std::nullopt)) {
    if (answer->tick) {
      const auto state = std::ranges::find(states_, *answer->tick, &State::tick);
      Buffer compressed = state != states_.end() ? compress(state->bytes) : Buffer{};
      connection.send(Lane::bulk, encode(message::StateUpload{std::move(compressed)}));
    }
    states_.clear();
    awaiting_answer_ = false;
  }
  if (report_ && !awaiting_answer_ && now >= next_report_at_) {
    connection.send(Lane::control, encode(*std::exchange(report_, std::nullopt)));
    awaiting_answer_ = true;
    next_report_at_ = now + report_interval;
  }
}

void DesyncReporter::forget(bool new_connection) {
  report_.reset();
  if (new_connection) *this = {};
}

}  // namespace backstep
