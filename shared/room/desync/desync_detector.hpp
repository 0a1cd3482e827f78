#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "base/token_bucket.hpp"
#include "room/host/hosted_match.hpp"

namespace backstep {

/// Compares one client's digests with the server's, gathers the evidence when they differ, and
/// says when the client is due a snapshot. A client that keeps diverging is repaired less and less
/// often, and its desyncs are counted rather than investigated, so what it costs is bounded.
class DesyncDetector {
 public:
  /// Where the client stands on a tick that another has reported.
  enum class Vote : std::uint8_t { absent, pending, with_server, with_client, with_neither };

  /// The client's stream begins after `tick` of a match, which may be a new one.
  void restart(Tick tick);

  /// False if the log no longer, or not yet, has the tick.
  bool on_digest(const TickLog& log, Tick tick, std::uint32_t digest, Instant now);
  message::StateRequest on_report(const HostedMatch& hosted, const message::DesyncReport& report,
                                  Instant now);
  void on_upload(Buffer compressed, Instant now);

  /// If a snapshot should go to the client now, the oldest tick that would do.
  [[nodiscard]] std::optional<Tick> repair_due(Instant now) const {
    return now >= repair_at_ ? std::optional(repair_from_) : std::nullopt;
  }
  /// Call while a snapshot is on its way, as the client's digests are bound to be wrong till then.
  void note_snapshot() {
    repair_at_ = never;
    wrong_since_ = never;
  }

  /// Acts on digests that stay wrong without a report.
  void check_unreported(const HostedMatch& hosted, Instant now);

  /// The desync under investigation, once the client has given all that it is going to.
  [[nodiscard]] const Desync* evidence(Instant now) const {
    return evidence_ && now >= complete_at_ ? evidence_.get() : nullptr;
  }
  /// Until then it is worth waiting for the other clients' votes.
  [[nodiscard]] Instant voting_ends() const { return voting_ends_; }
  Desync take_evidence() { return std::move(*std::exchange(evidence_, nullptr)); }

  /// How many desyncs have only been counted, at most every few seconds unless `last`.
  std::uint64_t take_repeats(Instant now, bool last);

  [[nodiscard]] Vote vote_on(const Desync& desync) const;
  [[nodiscard]] Instant deadline() const;

 private:
  struct Mismatch {
    Tick tick;
    std::uint64_t digest = 0;
  };

  bool begin_investigation(const HostedMatch& hosted, Mismatch mismatch, DesyncCause cause,
                           Instant now);
  void schedule_repair(Tick from, Instant now);

  Tick joined_after_;
  Tick heard_through_{-1};
  Tick agreed_through_{-1};
  Instant wrong_since_ = never;
  Mismatch first_wrong_;
  std::vector<Mismatch> reported_;  ///< The latest, for voting on other clients' desyncs.

  std::unique_ptr<Desync> evidence_;  ///< Large and rare, so it is kept out of the way.
  Instant complete_at_;
  Instant voting_ends_;
  TokenBucket investigations_{std::chrono::minutes{1}, 4};
  std::uint64_t repeats_ = 0;
  Instant repeats_due_at_ = never;

  Instant repair_at_ = never;
  Tick repair_from_;
  Duration back_off_{};
  Instant calm_at_ = Instant::min();  ///< When the back-off is forgotten.
};

}  // namespace backstep
