#pragma once

#include <memory>
#include <optional>
#include <vector>

#include <backstep/client/options.hpp>

#include "client-sdk/core/connection/destination.hpp"
#include "transport/handshake/dialer.hpp"

namespace backstep {

/// Keeps a connection to the server up. When the server falls silent it dials again alongside the
/// old connection, and goes on with whichever answers first: a link that was only interrupted
/// costs no handshake, and a server that has restarted is found without waiting for a timeout. It
/// follows a recall at once.
///
/// Of several servers, it tries each in turn until one welcomes it, and then stays with that one:
/// its home. In a fleet it follows the room to another, and while its home is silent it also dials
/// the fallbacks, one after another.
class RedialingConnection {
 public:
  struct Arrival {
    Bytes packet;            ///< An unreliable payload, inside the datagram.
    bool connected = false;  ///< There is a new connection, which knows nothing yet.
  };

  /// `entropy` and `sink` must outlive it.
  RedialingConnection(Destination destination, GameTag game, const PlayOptions& options,
                      Entropy& entropy, DatagramSink& sink, Instant now);

  Arrival receive(const Address& from, MutableBytes datagram, Instant now);
  void flush(Instant now);

  /// Null while there is none.
  Connection* current() { return connection_ ? &*connection_ : nullptr; }
  [[nodiscard]] const Connection* current() const { return connection_ ? &*connection_ : nullptr; }
  DatagramSink& sink() { return *sink_; }

  /// The server has let this connection in, so the client's patience starts afresh. From now on
  /// it dials only for `redial`.
  void note_welcome(const Redial& redial);
  [[nodiscard]] bool dialing() const { return dialer_ != nullptr; }

  /// Whether dialling has been fruitless for so long, since the last call, that the path itself may
  /// be at fault. The caller should then send from a new port, and look the server's name up again.
  bool take_path_suspicion() { return std::exchange(suspects_path_, false); }
  /// Takes the addresses that the name of the destination's first server has now.
  void readdress(ServerAddresses server, Instant now);

  void set_fallbacks(std::vector<ServerAddresses> servers) { fallbacks_ = std::move(servers); }
  /// For a second connection to the room.
  [[nodiscard]] Dialer make_dialer(const ServerAddresses& server, Instant now) const;
  /// Goes on with such a connection, which the room has let in.
  void move_to(ServerAddresses server, Connection connection);
  /// Drops the connection, and dials there. The referral names a server, unless it is from home.
  void follow(const Referral& referral);

  /// Stops for good. Whatever the reason, the server is told that the player has left.
  void close(CloseReason reason, Instant now);
  [[nodiscard]] const std::optional<CloseReason>& closed() const { return closed_; }

  /// Over all connections so far.
  [[nodiscard]] Traffic traffic() const;
  [[nodiscard]] std::uint64_t dropped() const { return dropped_; }

 private:
  /// A call to a server other than its home, which may take the room over or know where it is.
  struct Detour {
    ServerAddresses server;
    Dialer dialer;
    Instant began;
  };

  void dial(Instant now);
  void stop_dialing();
  void check_path(Instant now);
  void take_detours(Instant now);
  Arrival end_detour(Connection connection, Instant now);
  void set_home(ServerAddresses server);
  /// False if it has stopped for good.
  bool recover_from(const CloseReason& reason, Instant now);
  Arrival take_up(Connection connection);
  void drop_connection();
  void begin_attempt(Instant now);
  /// To the next server. False if there is none.
  bool move_on(Instant now);
  [[nodiscard]] Error give_up() const;

  // The large and seldom used are kept out of line, so that what a frame touches lies together.
  std::unique_ptr<Destination> destination_;
  Duration connect_timeout_;
  Duration reconnect_timeout_;
  Entropy* entropy_;
  DatagramSink* sink_;
  std::optional<Connection> connection_;
  std::unique_ptr<Dialer> dialer_;
  bool welcomed_ = false;  ///< This connection.
  bool suspects_path_ = false;
  Redial redial_;
  GameTag game_;
  std::size_t server_ = 0;  ///< Of the destination's.
  ServerAddresses home_;
  std::vector<ServerAddresses> fallbacks_;
  std::unique_ptr<Detour> detour_;
  std::size_t detours_ = 0;  ///< Since its home was last heard.
  Instant next_detour_at_ = Instant::min();
  std::optional<CloseReason> last_refusal_;
  Instant path_tried_since_;
  Duration path_patience_{};
  Instant last_flush_;
  Instant give_up_at_;
  std::optional<CloseReason> closed_;
  Traffic past_traffic_;
  std::uint64_t dropped_ = 0;
};

}  // namespace backstep
