#pragma once

#include <optional>

#include <backstep/match_end.hpp>

#include "client-sdk/depth_histogram.hpp"
#include "client-sdk/follower.hpp"
#include "client-sdk/input_clock.hpp"
#include "client-sdk/input_latch.hpp"
#include "client-sdk/playout_clock.hpp"
#include "client-sdk/server_link.hpp"

namespace backstep {

/// All of a client's logic. It takes datagrams and the time, so it runs the same over a socket and
/// in the simulator. Only update(), submit() and play_bot() call the game.
class ClientCore {
 public:
  /// `entropy` and `sink` must outlive it.
  ClientCore(GameHandle game, Destination destination, PlayOptions options, Entropy& entropy,
             DatagramSink& sink, Instant now);
  ClientCore(const ClientCore&) = delete;
  ClientCore& operator=(const ClientCore&) = delete;

  /// Takes any datagram, and may overwrite it.
  void receive(const Address& from, MutableBytes datagram, Instant now);

  /// One frame: samples and sends the inputs that are due, then brings the state up to date.
  /// Without a source, the inputs are those that were submitted.
  void update(Instant now, InputSource* inputs);
  /// How long the last update took, from which the client learns how far it can afford to predict.
  void note_update_time(Duration taken);
  [[nodiscard]] std::int64_t steps_in_last_update() const { return last_steps_; }
  /// Keeps the connection going without touching the game. update() does this too.
  void keep_alive(Instant now);

  void submit(std::size_t local_seat, Bytes input) { latch_.submit(local_seat, input); }
  Expected<CommandId> send(Seat seat, Bytes command);
  /// Lets the game's own bot decide a seat's input, which holds its last. False if it has none.
  bool play_bot(Seat seat, Tick tick, std::uint64_t seed, MutableBytes input);
  void set_input_delay(std::optional<std::uint32_t> ticks) { clock_.fix_delay(ticks); }
  /// Asks for the room's next match, once this one has finished.
  void rematch() { wants_rematch_ |= status() == ClientStatus::finished; }
  void corrupt(Tick tick, std::uint64_t seed) { options_.corruption = {tick, seed}; }
  /// Gives up the seats.
  void leave(Instant now) { link_.close({ErrorCode::closed, "the player has left"}, now); }

  [[nodiscard]] const LoadedGame& game() const { return *game_; }
  [[nodiscard]] ClientStatus status() const;
  [[nodiscard]] const std::optional<Error>& error() const { return link_.closed(); }
  [[nodiscard]] std::span<const Seat> seats() const { return local_.seats(); }
  /// Null until there is a state.
  [[nodiscard]] const Follower* follower() const { return state_of_ ? &*follower_ : nullptr; }
  /// The match that the state belongs to. It has no seed or roster, which are the server's.
  [[nodiscard]] const std::optional<MatchSetup>& match() const { return state_of_; }
  /// The confirmed tick as a replay of one snapshot. Empty without a state that the server shares.
  [[nodiscard]] Buffer saved_game() const;
  /// From 0 to 1: how far the present is from the tick before the head to the head.
  [[nodiscard]] double blend() const { return blend_; }
  /// The server's last word, once the status is `finished`.
  [[nodiscard]] const MatchEnd* end() const { return has_finished() ? &*end_ : nullptr; }
  /// Whether the confirmed state is right, and the server has heard all about any desync.
  [[nodiscard]] bool settled() const;

  /// Of the last update.
  [[nodiscard]] std::span<const RawEvent> events() const { return events_.news(); }
  [[nodiscard]] std::span<const Receipt> receipts() const { return local_.receipts(); }
  [[nodiscard]] const Correction& correction() const { return correction_; }
  [[nodiscard]] std::optional<RawRevision> revision() const {
    return follower_ ? follower_->predictor().revision() : std::nullopt;
  }
  [[nodiscard]] ClientStats stats() const;

 private:
  /// How far the newest Welcome has been acted on.
  enum class Sync : std::uint8_t { awaiting_welcome, welcomed, awaiting_snapshot, following };

  // Talking to the server: client_network.cpp.
  void greet();
  void hear_packet(Bytes packet);
  void hear_messages(Instant now);
  /// False if too much is waiting to be sent.
  bool post(const Message& message);
  void post_news(Instant now);
  InputSender* current_inputs();
  void send_packet(Instant now);
  [[nodiscard]] ClientHeader::Status make_status(Instant now);

  // Running the game: client_core.cpp.
  void fail(const Error& reason, Instant now);
  Expected<> take_welcome();
  Expected<> take_schedule();
  Expected<> take_snapshot();
  Expected<> prepare_game(const message::Welcome& welcome);
  Expected<> simulate(Instant now);
  std::optional<Position> shown_position(Instant now);
  [[nodiscard]] bool predicts() const;
  [[nodiscard]] bool has_welcomed_state() const;
  [[nodiscard]] bool has_finished() const;

  GameHandle game_;
  PlayOptions options_;
  ServerLink link_;
  LinkEstimate estimate_;
  StreamReceiver stream_;
  Instant resend_inputs_at_;

  Sync sync_ = Sync::awaiting_welcome;
  std::optional<message::Welcome> welcome_;  ///< The newest, of any connection.
  bool seats_continued_ = false;             ///< Through every Welcome since they were taken.
  std::uint32_t schedules_ = 0;              ///< On this connection.
  bool rescheduled_ = false;  ///< The inputs have yet to begin afresh for the newest.
  bool ready_due_ = false;
  bool wants_rematch_ = false;
  bool asked_rematch_ = false;
  bool clock_has_run_ = false;
  std::optional<message::Snapshot> snapshot_;
  std::optional<MatchEnd> end_;

  InputClock clock_;
  PlayoutClock playout_;
  Guard guard_;
  InputLatch latch_;
  LocalSeats local_;
  EventTracker events_;
  DesyncReporter reporter_;
  std::optional<Follower> follower_;
  MatchSetup prepared_for_;
  std::optional<MatchSetup> state_of_;

  double blend_ = 1;
  bool has_caught_up_ = false;
  std::int64_t last_steps_ = 0;
  Duration step_time_ = std::chrono::microseconds{1};
  Correction correction_;
  ClientStats stats_;
  DepthHistogram rollbacks_;
};

}  // namespace backstep
