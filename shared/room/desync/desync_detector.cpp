#include "room/desync/desync_detector.hpp"

#include <algorithm>

namespace backstep {
namespace {

using namespace std::chrono_literals;

constexpr Duration report_patience = 5s;
constexpr Duration upload_patience = 60s;
constexpr Duration voting_time = 1s;
constexpr Duration repeats_interval = 10s;

constexpr Duration first_back_off = 250ms;
constexpr Duration max_back_off = 16s;
constexpr Duration calm_period = 30s;

/// A client reports five times a second at most, so this outlasts another's upload_patience.
constexpr std::size_t max_remembered_reports = 320;

Buffer copy_of(std::optional<Bytes> bytes) {
  return bytes ? Buffer(bytes->begin(), bytes->end()) : Buffer{};
}

}  // namespace

void DesyncDetector::restart(Tick tick) {
  joined_after_ = heard_through_ = agreed_through_ = tick;
  reported_.clear();
  note_snapshot();
}

bool DesyncDetector::on_digest(const TickLog& log, Tick tick, std::uint32_t digest, Instant now) {
  const TickLog::Entry* const entry = log.find(tick);
  if (entry == nullptr || tick < heard_through_) return false;
  heard_through_ = tick;
  if (static_cast<std::uint32_t>(entry->digest) == digest) {
    agreed_through_ = tick;
    wrong_since_ = never;
  } else if (wrong_since_ == never && repair_at_ == never) {
    wrong_since_ = now;
    first_wrong_ = {tick, digest};
  }
  return true;
}

message::StateRequest DesyncDetector::on_report(const HostedMatch& hosted,
                                                const message::DesyncReport& report, Instant now) {
  const Tick last = report.first_tick + std::ssize(report.digests) - 1;
  if (report.reproducible) schedule_repair(std::min(last, hosted.sealer().open_tick() - 1), now);
  wrong_since_ = never;

  std::optional<Mismatch> mismatch;
  for (Tick tick = report.first_tick; tick <= last && !mismatch; ++tick) {
    const std::uint64_t digest = report.digests[std::size_t(tick - report.first_tick)];
    const TickLog::Entry* const entry = hosted.log().find(tick);
    if (entry != nullptr && entry->digest != digest) mismatch = {tick, digest};
  }
  if (mismatch) reported_.push_back(*mismatch);
  if (reported_.size() > max_remembered_reports) reported_.erase(reported_.begin());
  const DesyncCause cause =
      report.reproducible ? DesyncCause::reproducible : DesyncCause::transient;
  const bool opened = mismatch && begin_investigation(hosted, *mismatch, cause, now);
  repeats_ += std::uint64_t{report.repeats} + (opened ? 0 : 1);
  if (repeats_ > 0) repeats_due_at_ = std::min(repeats_due_at_, now + repeats_interval);
  if (!opened) return {};
  complete_at_ = now + upload_patience;
  return {mismatch->tick};
}

void DesyncDetector::on_upload(Buffer compressed, Instant now) {
  if (!evidence_ || now >= complete_at_) return;
  evidence_->client_upload = std::move(compressed);
  complete_at_ = now;
}

void DesyncDetector::check_unreported(const HostedMatch& hosted, Instant now) {
  if (wrong_since_ == never || now < wrong_since_ + report_patience) return;
  wrong_since_ = never;
  begin_investigation(hosted, first_wrong_, DesyncCause::unreported, now);
  schedule_repair(first_wrong_.tick, now);
}

bool DesyncDetector::begin_investigation(const HostedMatch& hosted, Mismatch mismatch,
                                         DesyncCause cause, Instant now) {
  const TickLog::Entry* const entry = hosted.log().find(mismatch.tick);
  if (evidence_ || entry == nullptr || !investigations_.take(now)) return false;
  evidence_ =
      std::make_unique<Desync>(Desync{.match = hosted.setup(),
                                      .tick = mismatch.tick,
                                      .cause = cause,
                                      .server_digest = entry->digest,
                                      .client_digest = mismatch.digest,
                                      .record = copy_of(hosted.log().record(mismatch.tick))});
  const SnapshotHistory& history = hosted.match().history();
  evidence_->agreed_snapshot = copy_of(history.find(mismatch.tick - 1));
  if (!evidence_->agreed_snapshot.empty())
    evidence_->server_snapshot = copy_of(history.find(mismatch.tick));
  complete_at_ = now;
  voting_ends_ = now + voting_time;
  return true;
}

void DesyncDetector::schedule_repair(Tick from, Instant now) {
  repair_from_ = from;
  if (repair_at_ != never) return;
  if (now >= calm_at_) back_off_ = {};
  repair_at_ = now + back_off_;
  calm_at_ = repair_at_ + calm_period;
  back_off_ = std::clamp(2 * back_off_, first_back_off, max_back_off);
}

std::uint64_t DesyncDetector::take_repeats(Instant now, bool last) {
  if (now < repeats_due_at_ && !last) return 0;
  repeats_due_at_ = never;
  return std::exchange(repeats_, 0);
}

DesyncDetector::Vote DesyncDetector::vote_on(const Desync& desync) const {
  if (desync.tick <= joined_after_) return Vote::absent;
  if (const auto own = std::ranges::find(reported_, desync.tick, &Mismatch::tick);
      own != reported_.end()) {
    return own->digest == desync.client_digest ? Vote::with_client : Vote::with_neither;
  }
  return agreed_through_ >= desync.tick ? Vote::with_server : Vote::pending;
}

Instant DesyncDetector::deadline() const {
  return std::min({repair_at_, repeats_due_at_,
                   evidence_ ? std::max(complete_at_, voting_ends_) : never,
                   wrong_since_ == never ? never : wrong_since_ + report_patience});
}

}  // namespace backstep
