#pragma once

#include <deque>
#include <memory>

#include "room/host/room_services.hpp"
#include "room/sealing/sealer.hpp"
#include "room/sealing/tick_log.hpp"
#include "sim/match/match.hpp"

namespace backstep {

/// A Snapshot message, which is compressed in the background and shared by all who need it.
struct PackedSnapshot {
  Tick tick;
  StreamOffset stream_offset = 0;
  Pending<std::shared_ptr<const Buffer>> message;
};

/// Who is looking at a match. Spectators see it after the room's delay.
enum class Audience : std::uint8_t { player, spectator };

/// The authoritative run of one match: it seals, steps and logs ticks, and knows no connection.
class HostedMatch {
 public:
  /// `match` holds the first state, or a checkpoint's. `services` and `observer` must outlive this.
  /// Neither this nor catch_up() changes the services or calls the observer, so both may run off
  /// the tick.
  HostedMatch(RoomServices& services, RoomObserver& observer, MatchSetup setup, Match match);
  HostedMatch(const HostedMatch&) = delete;
  HostedMatch& operator=(const HostedMatch&) = delete;

  [[nodiscard]] const MatchSetup& setup() const { return setup_; }
  [[nodiscard]] const Match& match() const { return match_; }
  [[nodiscard]] const TickLog& log() const { return log_; }
  Sealer& sealer() { return sealer_; }
  [[nodiscard]] const Sealer& sealer() const { return sealer_; }
  [[nodiscard]] bool started() const { return started_; }
  [[nodiscard]] const std::optional<MatchEnd>& end() const { return end_; }

  /// Whether clients may be told of the end.
  [[nodiscard]] bool end_is_announced() const { return end_is_announced_; }
  void announce_end() { end_is_announced_ = true; }
  [[nodiscard]] const std::vector<Participant>& participants() const { return participants_; }
  /// Nothing unless the game holds the clock, with a timeout.
  [[nodiscard]] std::optional<RoomRecord::Hold> hold(Instant now) const;

  /// Plays a checkpoint's ticks again, and so comes to where the match was, which may be its end.
  /// It adds to the checkpoint's record what the ticks say, as that may have been stored before
  /// them. It may be called again with a later checkpoint that it can_follow().
  Expected<> catch_up(Checkpoint& checkpoint, Instant now);
  [[nodiscard]] bool can_follow(const Checkpoint& checkpoint) const;
  /// Then, on the room's thread: reports the tick and queues the commands that were under way.
  void go_on_from(Checkpoint& checkpoint);

  /// False if too many are waiting.
  [[nodiscard]] bool offer_server_command(Buffer payload);

  /// Runs the clock for the first time, with the first tick due at `due`; or goes on with a hold.
  void start(Instant due);

  /// As Sealer's, but a game that throws while it looks at the input ends the match.
  void offer_input(Seat seat, Tick tick, Bytes input, Instant now);

  [[nodiscard]] Instant seal_time() const { return end_ ? never : sealer_.seal_time(); }

  /// Seals, steps and logs the open tick, and holds the clock or ends the match if the game asks.
  void seal(Instant now);

  /// Ends the match after its last sealed tick.
  void finish(EndReason reason, std::string failure = {});

  /// The newest tick that `audience` may see.
  Tick newest(Audience audience, Instant now) {
    return is_delayed(audience) ? log_.newest_public(now) : sealed_;
  }
  [[nodiscard]] Instant next_shown_at(Audience audience) const {
    return is_delayed(audience) ? log_.next_public_at() : never;
  }

  /// A recent snapshot that `audience` may see, no older than `earliest`; nothing if there cannot
  /// be one yet.
  std::optional<PackedSnapshot> snapshot(Audience audience, Tick earliest, Instant now);

 private:
  [[nodiscard]] bool is_delayed(Audience audience) const {
    return audience == Audience::spectator && services_->settings.spectator_delay > Duration{};
  }
  [[nodiscard]] PackedSnapshot pack() const;
  void note_played(Bytes record, Checkpoint& checkpoint, Instant public_at, Instant now);
  Expected<> play(Bytes record);
  void report_sealed(Bytes record, Duration lateness);
  void note_joins_and_leaves();
  void note_join(const BackstepPlayer& join);
  void keep_snapshots(Instant now);

  RoomServices* services_;
  RoomObserver* observer_;
  MatchSetup setup_;
  Match match_;
  Sealer sealer_;
  TickLog log_;
  Tick sealed_;  ///< The match's own tick is one further if its step failed.
  bool started_ = false;
  bool resumed_ = false;
  bool end_is_announced_ = false;
  /// The timeout of a hold that the match was recovered in, until it starts; zero for none.
  std::optional<Duration> recovered_hold_;
  Instant hidden_until_ = Instant::min();  ///< Until then, delayed spectators may see nothing.
  std::optional<MatchEnd> end_;
  std::vector<Participant> participants_;
  std::vector<PlayerId> sitting_;  ///< By seat, as of the tick before.
  std::optional<PackedSnapshot> recent_;
  std::deque<PackedSnapshot> keyframes_;  ///< For delayed spectators; the first is public.
};

}  // namespace backstep
