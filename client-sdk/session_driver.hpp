#pragma once

#include <optional>

#include <backstep/client/session.hpp>

#include "client-sdk/client_core.hpp"
#include "protocol/link.hpp"
#include "udp/socket.hpp"

namespace backstep {

/// Gives a ClientCore what it does without: a socket, name lookup and the clock.
class Session::Driver final : private DatagramSink {
 public:
  Driver(const BackstepGame& game, ClientOptions options);
  Driver(const Driver&) = delete;
  Driver& operator=(const Driver&) = delete;
  ~Driver() override { leave(); }

  void update(InputSource* inputs);
  void leave();
  void set_impairment(const Impairment& impairment);
  void set_input_delay(std::optional<std::uint32_t> ticks);
  void corrupt(Tick tick, std::uint64_t seed);

  /// Null until the server's name has been looked up, or if the options were no good.
  ClientCore* core() { return core_ ? &*core_ : nullptr; }
  [[nodiscard]] const std::optional<Error>& error() const {
    return core_ ? core_->error() : error_;
  }

 private:
  struct Impaired {
    Link up;
    Link down;
  };

  Expected<> open(const BackstepGame& game);
  Expected<> connect();
  void send(const Address& to, Bytes datagram) override;
  void receive_all();
  void release_sent(Instant until);

  ClientOptions options_;
  GameHandle game_;
  std::optional<Resolver> resolver_;
  std::optional<Socket> socket_;
  std::optional<Impaired> impaired_;
  std::optional<std::pair<Tick, std::uint64_t>> early_corruption_;
  Instant now_;
  std::optional<ClientCore> core_;
  std::optional<Error> error_;
};

}  // namespace backstep
