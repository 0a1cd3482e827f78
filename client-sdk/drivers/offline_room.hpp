#pragma once

#include <memory>
#include <vector>

#include <backstep/client/options.hpp>

#include "client-sdk/drivers/endpoint.hpp"
#include "room/host/host.hpp"
#include "transport/impairment/impaired_link.hpp"

namespace backstep {

/// A server and its computer players, inside the client. They are the real Host and ClientCore
/// with queues between them, so an offline match is played exactly as an online one is.
class OfflineRoom final : public Endpoint {
 public:
  /// `options.offline` is set. `entropy` must outlive the room.
  static Expected<std::unique_ptr<OfflineRoom>> create(GameHandle game,
                                                       const ClientOptions& options,
                                                       Entropy& entropy);
  OfflineRoom(GameHandle game, ClientOptions options, Entropy& entropy);
  ~OfflineRoom() override;

  /// Moves the room's clock on to a new frame, and returns it. The clock skips a long pause between
  /// frames, so the match waits for a level load or a debugger.
  Instant begin_frame(Instant now);
  /// Lets the computer players play, and then the server answer everyone.
  void end_frame();

  /// The computer players go on to the match after this one.
  void rematch(MatchId finished) { rematch_after_ = finished; }
  /// Why the room has failed, in the words that a server would have put in its log.
  [[nodiscard]] const std::optional<Error>& failure() const { return failure_; }

  /// Opens the room, which may call the game.
  std::optional<Addresses> find_server() override;
  void send(const Address& to, Bytes datagram) override;
  std::optional<Datagram> receive() override { return to_client_.pop(now_); }

 private:
  class Bot;
  class Observer;

  /// Sorts what the server sends into each client's queue.
  struct Dispatch final : DatagramSink {
    explicit Dispatch(OfflineRoom& owner) : room(&owner) {}
    void send(const Address& to, Bytes datagram) override;
    OfflineRoom* room;
  };

  Expected<> open();
  Expected<> add_bot(Seat seat);
  [[nodiscard]] Expected<MatchPlan> plan() const;

  GameHandle game_;
  ClientOptions options_;
  Entropy* entropy_;
  std::optional<Instant> last_frame_;
  Instant now_{std::chrono::hours{1}};
  std::optional<MatchId> rematch_after_;
  std::optional<Error> failure_;
  ImpairedLink to_server_{{}, 0};
  ImpairedLink to_client_{{}, 0};
  Dispatch dispatch_{*this};
  std::vector<std::unique_ptr<Bot>> bots_;
  std::optional<Host> host_;
};

}  // namespace backstep
