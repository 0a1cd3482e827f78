#pragma once

#include <optional>

#include <backstep/match_end.hpp>

#include "client-sdk/core/connection/protocol_client.hpp"
#include "client-sdk/core/prediction/depth_histogram.hpp"
#include "client-sdk/core/prediction/follower.hpp"
#include "client-sdk/core/prediction/input_latch.hpp"
#include "client-sdk/core/timing/input_clock.hpp"
#include "client-sdk/core/timing/playout_clock.hpp"

namespace backstep {

/// All of a client's logic. It takes datagrams, the time and the game's data, so it runs the same
/// over a socket and in the simulator. It runs the game by what its ProtocolClient has received.
/// Only update(), submit() and play_bot() call the game.
class ClientCore {
 public:
  /// `entropy` and `sink` must outlive it.
  ClientCore(GameHandle game, Destination destination, PlayOptions options, Entropy& entropy,
             DatagramSink& sink, Instant now);
  ClientCore(const ClientCore&) = delete;
  ClientCore& operator=(const ClientCore&) = delete;

  /// Takes any datagram, and may overwrite it.
  void receive(const Address& from, MutableBytes datagram, Instant now) {
    protocol_.receive(from, datagram, now);
  }

  /// The match options whose data it waits for; null if it waits for none. Ask before an update.
  [[nodiscard]] const std::string* wanted_data() const;
  /// The fingerprint that the server has for that data. Only while some is wanted.
  [[nodiscard]] std::uint64_t wanted_fingerprint() const {
    return protocol_.welcome()->data_fingerprint;
  }
  /// Gives it what LoadedGame::load_data() came to for those options.
  void provide_data(const std::string& options, Expected<GameData> data,
                    DataFiles files_of_failure = {});

  /// One frame: samples and sends the inputs that are due, then brings the state up to date.
  /// Without a source, the inputs are those that were submitted.
  void update(Instant now, InputSource* inputs);
  /// How long the last update took, from which the client learns how far it can afford to predict.
  void note_update_time(Duration taken);
  [[nodiscard]] std::int64_t steps_in_last_update() const { return last_steps_; }
  /// Keeps the connection going without touching the game. update() does this too.
  void keep_alive(Instant now) { protocol_.flush(now); }

  /// As RedialingConnection's. Ask after each update() and keep_alive().
  bool take_path_suspicion() { return protocol_.connection().take_path_suspicion(); }
  void readdress(ServerAddresses server, Instant now) {
    protocol_.connection().readdress(std::move(server), now);
  }

  void submit(std::size_t local_seat, Bytes input) { latch_.submit(local_seat, input); }
  Expected<CommandId> send(Seat seat, Bytes command);
  Expected<> send_message(Bytes payload, std::span<const PlayerId> to = {});
  /// Takes over messages that were sent before it was made.
  void set_outbox(MessageOutbox outbox) { outbox_ = std::move(outbox); }
  /// Lets the game's own bot decide a seat's input, which holds its last. False if it has none.
  bool play_bot(Seat seat, Tick tick, std::uint64_t seed, MutableBytes input);
  void set_input_delay(std::optional<std::uint32_t> ticks) { clock_.fix_delay(ticks); }
  /// Asks for the room's next match, once this one has finished.
  void rematch();
  /// Null for none. It must outlive the client.
  void set_editor(StateEditor* editor);
  /// Gives up the seats.
  void leave(Instant now);

  [[nodiscard]] const LoadedGame& game() const { return *game_; }
  [[nodiscard]] ClientStatus status() const;
  /// Why it has closed; null while it has not.
  [[nodiscard]] const Error* error() const;
  /// Null unless it has closed because it differs from the server.
  [[nodiscard]] const Mismatch* mismatch() const {
    return closed() ? closed()->mismatch.get() : nullptr;
  }
  [[nodiscard]] std::span<const Seat> seats() const { return local_.seats(); }
  /// Nothing until the room has answered.
  [[nodiscard]] std::optional<PlayerId> player() const;
  [[nodiscard]] std::optional<MatchId> match_id() const;
  [[nodiscard]] std::span<const RoomMember> members() const { return members_.members(); }
  [[nodiscard]] std::uint32_t spectators() const { return members_.spectators(); }
  /// Null until there is a state.
  [[nodiscard]] const Follower* follower() const { return state_of_ ? &*follower_ : nullptr; }
  /// The match that the state belongs to. It has no seed or roster, which are the server's.
  [[nodiscard]] const std::optional<MatchSetup>& match() const { return state_of_; }
  /// From 0 to 1: how far the present is from the tick before the head to the head.
  [[nodiscard]] double blend() const { return blend_; }
  /// The server's last word, once the status is `finished`.
  [[nodiscard]] const MatchEnd* end() const;
  /// The match that end() is about.
  [[nodiscard]] MatchId ended_match() const {
    return took_outcome_ ? protocol_.outcome()->match : state_of_->id;
  }
  /// Whether the confirmed state is right, and the server has heard all about any desync.
  [[nodiscard]] bool settled() const;

  /// Of the last update.
  [[nodiscard]] std::span<const RawEvent> events() const { return events_.news(); }
  [[nodiscard]] std::span<const Receipt> receipts() const { return local_.receipts(); }
  [[nodiscard]] std::span<const RoomMessage> messages() const { return inbox_.messages(); }
  [[nodiscard]] const Correction& correction() const { return correction_; }
  [[nodiscard]] std::optional<RawRevision> revision() const {
    return follower_ ? follower_->predictor().revision() : std::nullopt;
  }
  [[nodiscard]] ClientStats stats() const;

 private:
  using Stage = ProtocolClient::Stage;

  struct ProvidedData {
    std::string options;
    Expected<GameData> data;
    DataFiles files;
  };

  [[nodiscard]] const std::optional<CloseReason>& closed() const {
    return protocol_.connection().closed();
  }
  void fail(const Error& reason, Instant now);
  Expected<> take_messages(Instant now);
  void take_outcome();
  Expected<> take_welcome(Instant now);
  Expected<> load_snapshot(const message::Snapshot& packed);
  [[nodiscard]] bool is_prepared_for(const message::Welcome& welcome) const;
  Expected<> take_data(const message::Welcome& welcome, Instant now);
  Expected<> prepare_game(const std::string& options, const GameData& data);
  Expected<> simulate(Instant now);
  Expected<> predict(Tick target, std::int64_t affordable);
  [[nodiscard]] bool has_stopped() const;
  void report_progress();
  std::optional<Position> shown_position(Instant now);
  [[nodiscard]] bool predicts() const;

  GameHandle game_;
  PlayOptions options_;
  InputClock clock_;
  PlayoutClock playout_;
  Guard guard_;
  InputLatch latch_;
  LocalSeats local_;
  EventTracker events_;
  DesyncReporter reporter_;
  MessageInbox inbox_;
  MessageOutbox outbox_;
  MemberList members_;
  ProtocolClient protocol_;
  std::optional<Follower> follower_;
  StateEditor* editor_ = nullptr;
  std::unique_ptr<ProvidedData> provided_;  ///< Until a Welcome needs it.
  MatchSetup prepared_for_;
  std::optional<MatchSetup> state_of_;

  double blend_ = 1;
  bool has_caught_up_ = false;
  bool took_outcome_ = false;
  bool has_left_ = false;
  std::int64_t last_steps_ = 0;
  Duration step_time_ = std::chrono::microseconds{1};
  Duration last_step_time_{};  ///< As it was measured.
  Correction correction_;
  ClientStats stats_;
  DepthHistogram rollbacks_;
};

}  // namespace backstep
