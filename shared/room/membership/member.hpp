#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "base/prefetch.hpp"
#include "room/desync/desync_detector.hpp"
#include "room/membership/tick_exchange.hpp"
#include "transport/connection/connection.hpp"

namespace backstep {

/// One client's connection to a room, and the room's side of their conversation: it answers the
/// client's messages, none of which is trusted, and keeps the client up to date with the match that
/// it attends. Which match and which seats those are is for the Membership to say.
class Member {
 public:
  /// What a client may send: half as much again as the fastest that its SDK uploads a state.
  static constexpr std::int64_t max_bytes_per_second = 8'000'000;
  /// A smaller datagram counts as this many bytes, as it is hardly less work.
  static constexpr std::size_t least_datagram_cost = 500;

  /// What a datagram calls for.
  enum class FollowUp : std::uint8_t {
    none,    ///< It held inputs at most, as four in five do.
    serve,   ///< Something may have come due.
    review,  ///< That too, and the client may have said or done something that concerns the room.
  };

  /// `login` is a new one, unless the client is redialling. `services` must outlive it.
  Member(RoomServices& services, const Admission& admission, ConnectionId id, RoomId room,
         std::uint64_t login, Instant now);

  /// The serial of its admission.
  [[nodiscard]] std::uint64_t serial() const { return serial_; }
  [[nodiscard]] PlayerId player() const { return player_; }
  [[nodiscard]] const Ticket& ticket() const { return ticket_; }
  [[nodiscard]] const Buffer& trusted() const { return trusted_; }
  [[nodiscard]] const Redial& redial() const { return redial_; }
  [[nodiscard]] std::uint64_t login() const { return login_; }
  [[nodiscard]] bool token_expired() const { return token_expired_; }
  [[nodiscard]] Instant connected_at() const { return ticks_.origin(); }
  [[nodiscard]] const Connection& connection() const { return connection_; }
  [[nodiscard]] bool closed() const { return connection_.closed().has_value(); }
  [[nodiscard]] Audience audience() const { return audience_; }

  /// Null until the client has said hello, with the right game.
  [[nodiscard]] const message::Hello* hello() const { return hello_ ? &*hello_ : nullptr; }
  /// Null until attend().
  [[nodiscard]] const HostedMatch* match() const { return match_.get(); }
  [[nodiscard]] const std::vector<Seat>& seats() const { return seats_; }
  /// Whether the client can play in its match.
  [[nodiscard]] bool ready() const { return ready_; }
  /// Whether the client is done with its match, which has ended.
  [[nodiscard]] bool wants_next_match() const { return wants_next_match_; }
  /// Whether the room has heard the client within a second, as of check_progress().
  [[nodiscard]] bool is_present() const { return is_present_; }
  /// Whether the connection has closed, or is_present() is out of date.
  [[nodiscard]] bool needs_review(Instant now) const {
    return closed() || is_present_ != (now < absent_at());
  }
  /// Whether it has a place, and so takes part in presence and messages. One that stands by for a
  /// move still does so on the other server.
  [[nodiscard]] bool is_in_room() const { return match_ && !hello_->standby; }
  /// Whether it is a spectator who is kept behind the match.
  [[nodiscard]] bool is_delayed() const {
    return audience_ == Audience::spectator && services_->settings.spectator_delay > Duration{};
  }
  /// Whether the client has all of its match's ticks, and the result.
  [[nodiscard]] bool has_received_the_end() const;
  DesyncDetector& desyncs() { return desyncs_; }

  /// Starts to load what an ordinary tick needs of it.
  void prefetch() const { backstep::prefetch(this, &ready_by_); }

  FollowUp receive(const Address& from, MutableBytes datagram, Instant now);

  /// `round_trips` must outlive it.
  void attend(std::shared_ptr<HostedMatch> match, std::vector<Seat> seats, bool seats_kept,
              RoundTripTable& round_trips, Instant now);

  /// The oldest room message from the client that has not been taken; null if there is none.
  [[nodiscard]] const message::Mail* next_mail() const {
    return mail_.empty() ? nullptr : &mail_.front();
  }
  message::Mail take_mail();

  /// Each queues a message for the client, which may have been encoded already.
  void post(const Message& message, Instant now);
  void post(std::shared_ptr<const Buffer> encoded, Instant now);
  void post_presence(std::shared_ptr<const Buffer> encoded, Instant now);
  [[nodiscard]] bool has_presence() const { return has_presence_; }

  /// Notes whether the client is present. Closes the connection of one that takes too long to say
  /// hello, or to get ready while it holds seats. Returns when to ask again.
  Instant check_progress(Instant now);

  /// Tells the client of these, unless it has been told.
  void set_fallbacks(const std::vector<ServerAddresses>& servers, Instant now);
  /// Asks a client that is playing to connect to the server that the room is going to. False while
  /// the room should wait for it to have done so.
  bool prepare_move(const ServerAddresses& server, Instant now);
  /// The room has gone there. A client that stands by is told by that server instead.
  void finish_move(const ServerAddresses& server, Instant now);

  /// Sends what is due, and returns when something next will be.
  Instant serve(Instant now);

  /// Tells the client why. The member then does nothing more.
  void close(CloseReason reason, Instant now);

 private:
  static constexpr Duration absent_after = std::chrono::seconds{1};

  enum class MoveStage : std::uint8_t { none, announced, standing_by };

  FollowUp receive_packet(Bytes packet, Instant now);
  void compare_digest(ClientHeader::Digest digest, Instant now);
  FollowUp receive_messages(Instant now);
  Expected<> handle(message::Hello hello, Instant now);
  Expected<> handle(message::Ready ready, Instant now);
  Expected<> handle(message::Command command, Instant now);
  Expected<> handle(const message::DesyncReport& report, Instant now);
  Expected<> handle(message::StateUpload upload, Instant now);
  Expected<> handle(message::Rematch rematch, Instant now);
  Expected<> handle(message::StandingBy standing_by, Instant now);
  Expected<> handle(message::Mail mail, Instant now);

  [[nodiscard]] Instant absent_at() const { return connection_.last_heard() + absent_after; }
  [[nodiscard]] bool is_live() const { return match_ && !match_->end() && !closed(); }
  [[nodiscard]] bool sending_snapshot() const;
  /// The tick that the client's Hello says it has confirmed, if the stream can go on from there.
  [[nodiscard]] const TickLog::Entry* tick_reached() const;
  Instant send_messages(Tick newest, Instant now);
  void welcome(Instant now);
  void hand_over(Instant now);
  [[nodiscard]] message::Schedule restart_inputs();

  // What every tick reads lies together, for prefetch().
  RoomServices* services_;
  std::shared_ptr<HostedMatch> match_;
  std::vector<Seat> seats_;
  Audience audience_;
  bool welcome_due_ = false;
  bool end_sent_ = false;
  bool is_present_ = true;
  std::optional<std::uint32_t> clock_version_sent_;
  TokenBucket incoming_{Duration{std::chrono::seconds{1}} / max_bytes_per_second,
                        max_bytes_per_second / 4};
  std::optional<PackedSnapshot> snapshot_;  ///< To be sent once it is compressed.
  DesyncDetector desyncs_;
  Connection connection_;
  TickExchange ticks_;

  Instant ready_by_;
  std::uint64_t serial_;
  PlayerId player_;
  Ticket ticket_;
  Buffer trusted_;
  bool token_expired_;
  Redial redial_;
  RoomId room_;
  std::uint64_t login_;
  RoomPass pass_;
  std::vector<ServerAddresses> fallbacks_;
  MoveStage move_ = MoveStage::none;
  std::optional<message::Hello> hello_;
  bool seats_kept_ = false;
  bool ready_ = false;
  bool wants_next_match_ = false;
  std::uint32_t first_generation_ = 0;  ///< Of this match.
  std::uint32_t uploads_due_ = 0;
  bool has_presence_ = false;
  std::vector<message::Mail> mail_;
  std::size_t mail_cost_ = 0;
};

}  // namespace backstep
