#pragma once

#include <optional>

#include "client-sdk/core/connection/desync_reporter.hpp"
#include "client-sdk/core/connection/redialing_connection.hpp"
#include "client-sdk/core/connection/standby.hpp"
#include "client-sdk/core/prediction/local_seats.hpp"
#include "client-sdk/core/room/member_list.hpp"
#include "client-sdk/core/room/message_inbox.hpp"
#include "client-sdk/core/room/message_outbox.hpp"
#include "client-sdk/core/timing/input_clock.hpp"
#include "protocol/tick_stream.hpp"

namespace backstep {

/// The client's side of the conversation with a room. It sends what the local seats and the desync
/// reporter have to say, and keeps what the room says until the game side takes it. It never calls
/// the game, so it can run while the game is busy.
class ProtocolClient {
 public:
  /// How far the newest Welcome has been acted on.
  enum class Stage : std::uint8_t { awaiting_welcome, welcomed, awaiting_snapshot, following };

  /// What it works with. All of it must outlive it.
  struct Parts {
    const LoadedGame& game;
    const PlayOptions& options;
    LocalSeats& local;
    DesyncReporter& reporter;
    InputClock& clock;
    MemberList& members;
    MessageInbox& inbox;
    MessageOutbox& outbox;
  };

  /// `entropy` and `sink` must outlive it too.
  ProtocolClient(Destination destination, Parts parts, Entropy& entropy, DatagramSink& sink,
                 Instant now);

  /// Takes any datagram, and may overwrite it.
  void receive(const Address& from, MutableBytes datagram, Instant now);
  /// Sends what is due.
  void flush(Instant now);
  /// Stops for good, and gives up the seats.
  void close(CloseReason reason, Instant now);

  // What the game side tells it.

  /// The confirmed tick; nothing while there is no state.
  void set_progress(const std::optional<message::Progress>& progress) { progress_ = progress; }
  /// Acts on the newest Welcome, for which the game is ready.
  void accept_welcome();
  /// Says that a snapshot has been loaded, so the stream can be followed.
  void accept_snapshot() { stage_ = Stage::following; }
  /// Asks for the room's next match.
  void request_rematch() { wants_rematch_ = true; }
  void forget_end() { end_.reset(); }

  // What the room has said.

  [[nodiscard]] Stage stage() const { return stage_; }
  /// The newest, of any connection.
  [[nodiscard]] const std::optional<message::Welcome>& welcome() const { return welcome_; }
  /// Whether a Schedule has come since the last call. The inputs then begin afresh.
  bool take_schedule();
  /// A snapshot that the stream leads on from, if one has come.
  std::optional<message::Snapshot> take_snapshot();
  [[nodiscard]] const std::optional<MatchEnd>& end() const { return end_; }
  /// How the match ended, if the client came back too late to follow it there. It has then closed.
  [[nodiscard]] const std::optional<message::Outcome>& outcome() const { return outcome_; }
  StreamReceiver& stream() { return stream_; }
  [[nodiscard]] const LinkEstimate& link() const { return link_; }

  /// Whether the client's state is of the match and the epoch that it was last welcomed to.
  [[nodiscard]] bool has_welcomed_state() const {
    return progress_ && progress_->match == welcome_->match && progress_->epoch == welcome_->epoch;
  }
  [[nodiscard]] bool has_ended_by(Tick tick) const { return end_ && tick >= end_->tick; }
  /// Whether the match has ended, and its last tick is confirmed.
  [[nodiscard]] bool has_finished() const {
    const bool is_current = stage_ == Stage::following || stage_ == Stage::awaiting_welcome;
    return end_ && is_current && progress_ && progress_->tick == end_->tick &&
           progress_->digest == end_->digest;
  }
  [[nodiscard]] bool wants_rematch() const { return wants_rematch_; }
  [[nodiscard]] bool clock_has_run() const { return clock_has_run_; }
  [[nodiscard]] std::uint64_t reconnects() const { return reconnects_; }
  [[nodiscard]] const RedialingConnection& connection() const { return connection_; }
  RedialingConnection& connection() { return connection_; }

 private:
  void say_hello();
  [[nodiscard]] message::Hello make_hello() const;
  void receive_packet(Bytes packet, LinkEstimate& link, std::uint32_t generation);
  void receive_messages(Instant now);
  void handle(message::Welcome welcome);
  void handle(const message::Schedule& schedule);

  void stand_by(ServerAddresses server, Instant now);
  /// False if the datagram is not the standby's.
  bool receive_on_standby(const Address& from, Bytes datagram, Instant now);
  void flush_standby(Instant now);
  void hand_over(const message::Handover& handover);

  /// False if too much is waiting to be sent.
  bool post(const Message& message);
  void send_messages(Instant now);
  InputSender* current_inputs();
  void send_packet(Instant now);
  void send_on(Connection& connection, LinkEstimate& link, ClientHeader& header, Instant now);

  Parts parts_;
  RedialingConnection connection_;
  std::unique_ptr<Standby> standby_;  ///< While the room is moving.
  LinkEstimate link_;
  StreamReceiver stream_;
  Instant resend_inputs_at_;
  std::optional<message::Progress> progress_;

  Stage stage_ = Stage::awaiting_welcome;
  std::optional<message::Welcome> welcome_;
  bool seats_continued_ = false;  ///< Through every Welcome since they were taken.
  std::uint32_t schedules_ = 0;   ///< On this connection.
  bool rescheduled_ = false;      ///< The inputs have yet to begin afresh for the newest.
  bool ready_due_ = false;
  bool wants_rematch_ = false;
  bool rematch_sent_ = false;  ///< On this connection.
  bool clock_has_run_ = false;
  std::optional<message::Snapshot> snapshot_;
  StreamOffset snapshot_shift_ = 0;  ///< From a Handover.
  std::optional<MatchEnd> end_;
  std::optional<message::Outcome> outcome_;
  std::uint64_t reconnects_ = 0;
};

}  // namespace backstep
