#pragma once

#include <memory>
#include <optional>

#include <backstep/error.hpp>
#include <backstep/types.hpp>

#include "transport/connection/close_reason.hpp"
#include "transport/connection/lane.hpp"
#include "transport/connection/meters.hpp"
#include "transport/connection/packet_protection.hpp"
#include "transport/datagram.hpp"
#include "transport/handshake/admission.hpp"

namespace backstep {

class ByteReader;
class ByteWriter;

namespace transport {
class Channel;
}  // namespace transport

/// The largest payload of an unreliable datagram.
inline constexpr std::size_t max_unreliable_size = transport::PacketProtection::max_payload_size;

/// What became of a datagram.
struct Received {
  std::optional<DropReason> dropped;
  Bytes unreliable;  ///< The payload, inside the datagram, if it was an unreliable one.
};

/// Totals since a connection began. Bytes are UDP payload; dropped datagrams are not counted.
struct Traffic {
  std::uint64_t datagrams_sent = 0;
  std::uint64_t bytes_sent = 0;
  std::uint64_t datagrams_received = 0;
  std::uint64_t bytes_received = 0;
};

/// Either end of an encrypted connection, carrying unreliable datagrams and reliable messages.
///
/// Give it every datagram that arrives, then take its messages, and call flush no later than
/// deadline(). Calling flush more often costs next to nothing. For one thread at a time.
class Connection {
 public:
  /// The server's end. It tells the client `id` until the client is heard. Its bulk lane accepts
  /// nothing until set_receive_limit says so.
  Connection(const Admission& admission, ConnectionId id, Instant now);

  Connection(Connection&&) noexcept;
  Connection& operator=(Connection&&) noexcept;
  ~Connection();

  /// Decrypts `datagram` in place.
  Received receive(const Address& from, MutableBytes datagram, Instant now);

  /// For the client's end: the connection that replaces this one, if the datagram is a recall that
  /// is genuine and new. Whatever was on its way in either direction is lost.
  [[nodiscard]] std::optional<Connection> follow_recall(Bytes datagram, Instant now) const;

  /// Sends one datagram now, without allocating. `payload` has 1 to max_unreliable_size bytes.
  /// It arrives at most once.
  void send_unreliable(Bytes payload, Instant now, DatagramSink& sink);

  /// Queues a message for the next flush. False, with nothing queued, if the message is larger
  /// than max_message_size, the lane's queue is full (1 MiB of control, 40 MiB of bulk) or the
  /// connection is closed.
  bool send(Lane lane, Buffer message);
  bool send(Lane lane, std::shared_ptr<const Buffer> message);

  /// The largest message that the peer may send on `lane`; zero for none at all. A larger one
  /// closes the connection.
  void set_receive_limit(Lane lane, std::size_t size);

  /// The bytes queued on `lane` that the peer is not yet known to have.
  [[nodiscard]] std::size_t unacknowledged_bytes(Lane lane) const;

  /// The next complete message of either lane, even after closing. While many lie unread, the
  /// peer is made to wait.
  std::optional<Buffer> next_message() { return has_message_ ? take_message() : std::nullopt; }

  /// Sends what is due, and notices a timeout.
  void flush(Instant now, DatagramSink& sink) {
    if (now >= deadline()) do_flush(now, sink);
  }

  /// When flush next has something to do; possibly in the past. `receive` and `send` may bring it
  /// forward.
  [[nodiscard]] Instant deadline() const { return std::min(work_at_, keep_alive_at_); }

  /// Tells the peer why, several times over and at once, so the Connection may then be destroyed.
  /// Unacknowledged messages are abandoned. The first reason stands.
  void close(CloseReason reason, Instant now, DatagramSink& sink);

  /// Why the connection ended: our close, the peer's, a violation, or silence. After a violation,
  /// one more flush tells the peer.
  [[nodiscard]] const std::optional<CloseReason>& closed() const { return closed_; }

  [[nodiscard]] ConnectionId id() const { return id_; }
  [[nodiscard]] Instant last_heard() const { return last_heard_; }

  /// The peer's address. It follows a client that moves, once the new address is proved.
  [[nodiscard]] const Address& address() const { return address_; }

  /// Smoothed, and measured about once a second. 100 ms until the first measurement.
  [[nodiscard]] Duration round_trip() const;

  /// The recent share of the peer's datagrams that never arrived, from 0 to 1.
  [[nodiscard]] double loss() const { return loss_.loss(); }

  [[nodiscard]] const Traffic& traffic() const { return traffic_; }

 private:
  friend class Dialer;
  using Draft = transport::PacketProtection::Draft;

  /// An address that the client seems to have moved to.
  struct NewPath {
    Address address;
    std::uint64_t proof = 0;  ///< Sent only there, so only someone there can return it.
    std::size_t credit = 0;   ///< Bytes received from it, less bytes sent to it.
    Instant test_at;
  };

  Connection(transport::Side side, const Address& peer, const KeyPair& keys, Duration timeout,
             Instant now, std::uint64_t recalls = 0);

  [[nodiscard]] bool is_server() const { return protection_.side() == transport::Side::server; }
  void wake() { work_at_ = last_heard_; }
  std::optional<Buffer> take_message();
  void follow(const Address& from, std::size_t size,
              const transport::PacketProtection::Unprotected& opened);
  Expected<> read_frames(Bytes payload, Instant now);
  Expected<> read_frame(ByteReader& reader, Instant now);
  void read_path_proof(ByteReader& reader);
  void read_close(ByteReader& reader);
  void end(CloseReason reason);
  void do_flush(Instant now, DatagramSink& sink);
  void write_welcome(ByteWriter& writer) const;
  void send_recall(Instant now, DatagramSink& sink);
  void send_frames(Instant now, DatagramSink& sink);
  Instant test_new_path(Instant now, DatagramSink& sink);
  void send_close_frames(Instant now, DatagramSink& sink);
  void transmit(const Address& to, Bytes datagram, Instant now, DatagramSink& sink);

  transport::PacketProtection protection_;
  Address address_;
  ConnectionId id_{};
  bool established_ = false;  ///< The server has heard the client; the client has its id.
  bool has_message_ = false;
  bool close_frame_due_ = false;
  Instant last_heard_;
  Instant work_at_;
  Instant keep_alive_at_;
  Traffic traffic_;
  transport::LossMeter loss_;
  std::optional<NewPath> new_path_;
  std::optional<CloseReason> closed_;

  Duration timeout_;
  Instant welcome_at_;
  KeyPair handshake_keys_;
  std::uint64_t recalls_;
  Key path_secret_{};  ///< Changes with each move, so that an old proof is no good.
  std::optional<std::uint64_t> proof_to_return_;
  std::unique_ptr<transport::Channel> channel_;
};

}  // namespace backstep
