#pragma once

#include <functional>
#include <optional>

#include "client-sdk/core/client_core.hpp"
#include "client-sdk/core/corruptor.hpp"
#include "tools/bots/bot_inputs.hpp"
#include "tools/simulator/server_record.hpp"
#include "transport/impairment/impaired_link.hpp"

namespace backstep {

/// One machine in a simulation.
struct ClientSpec {
  /// Its `impairment` is the link in both directions. Its `server` is not used.
  ClientOptions options;
  std::optional<Impairment> downlink;  ///< Makes the link asymmetric.
  InputStyle inputs = InputStyle::game;
  double frame_rate = 0;       ///< 0 for the game's tick rate.
  double clock_drift = 0;      ///< 0.001 makes its clock gain a millisecond each second.
  Duration step_time{};        ///< What each step of the game costs it.
  GameHandle game;             ///< If its build is not the server's.
  bool follows_token = false;  ///< It dials the servers that its token lists, whichever they are.
  Duration frame_noise{};  ///< Each frame is late by up to this, though the display keeps its rate.
};

/// The real client logic, with a frame loop, a clock and a link of its own, played by a bot. It
/// holds each tick that it confirms against the server's record.
class SimulatedClient final : private DatagramSink {
 public:
  /// How its confirmed ticks compare with the server's.
  struct Audit {
    std::uint64_t agreed = 0;
    std::uint64_t knowingly_wrong = 0;  ///< While it waited for a repair.
    std::vector<Tick> silently_wrong;
  };

  struct Route {
    Address from;
    Address to;

    bool operator==(const Route&) const = default;
  };

  struct Sent : Route {
    MutableBytes bytes;
  };

  SimulatedClient(ClientSpec spec, const Address& address, const Address& server,
                  const ServerRecord& truth, std::uint64_t seed, Instant now);

  ClientCore& core() { return *core_; }
  [[nodiscard]] const ClientCore& core() const { return *core_; }
  [[nodiscard]] const ClientSpec& spec() const { return spec_; }
  [[nodiscard]] const Audit& audit() const { return audit_; }
  [[nodiscard]] Duration frame_period() const { return frame_period_; }
  /// Tick 0 and hash 0 until there is a state.
  [[nodiscard]] Tick confirmed() const;
  [[nodiscard]] std::uint64_t confirmed_hash() const;
  /// Bytes that it has sent and that were sent to it, with their IPv4 and UDP headers.
  [[nodiscard]] std::uint64_t wire_bytes() const { return wire_bytes_; }

  /// Replaces the bot. Null leaves the inputs to ClientCore::submit().
  void set_inputs(InputSource* inputs) { inputs_ = inputs; }
  /// Each is called once a frame, around the update.
  std::function<void(ClientCore&)> before_frame;
  std::function<void(ClientCore&)> after_frame;
  /// Called earlier still, before the frame takes the datagrams that have arrived.
  std::function<void()> before_receiving;
  /// Sees each datagram that the client sends, before the link does.
  std::function<void(Bytes)> on_sent;

  /// As Session's.
  void corrupt(Tick tick, std::uint64_t seed);
  [[nodiscard]] const std::optional<Corruption>& corruption() const {
    return corruptor_.corruption();
  }

  void set_link(const Impairment& up, const Impairment& down);
  /// Loses everything in both directions for a while.
  void cut_link(Duration duration) { cut_until_ = now_ + duration; }
  /// Runs no frame for a while. What arrives meanwhile waits.
  void freeze(Duration duration) { next_frame_ = std::max(next_frame_, now_ + duration); }
  /// The machine is suspended for a while. Its clock stands still, and what arrives is lost.
  void sleep(Duration duration);
  /// A NAT loses all that is sent from or to the present port, for good.
  void block_port() { blocked_ = address_; }
  /// What another thread of a frozen client would do.
  void keep_alive();
  /// Dies without a word, or leaves in good order.
  void crash() { next_frame_ = never; }
  void leave() { core_->leave(local_time()); }
  /// Goes on from another address, as after a change of network.
  void move_to(const Address& address) { address_ = address; }
  /// As if the server's name had been looked up again.
  void readdress(ServerAddresses server) { core_->readdress(std::move(server), local_time()); }
  [[nodiscard]] bool crashed() const { return next_frame_ == never; }

  // For the Simulator.
  [[nodiscard]] const Address& address() const { return address_; }
  [[nodiscard]] Instant deadline() const { return std::min(next_frame_, up_.deadline()); }
  void set_time(Instant now) { now_ = now; }
  std::optional<Sent> pop_sent();
  void deliver(const Address& from, Bytes datagram);
  void run_frame_if_due();

 private:
  void send(const Address& to, Bytes datagram) override;
  void receive_all();
  void change_port_if_suspect();
  void audit(const ConfirmedTick& tick);
  [[nodiscard]] Instant local_time() const;

  ClientSpec spec_;
  Address address_;
  const ServerRecord* truth_;
  SeededEntropy entropy_;
  std::vector<Route> routes_;  ///< The uplink carries an index of these in place of a port.
  ImpairedLink up_;
  ImpairedLink down_;
  Instant now_;
  Duration clock_offset_;
  Duration frame_period_;
  Instant next_frame_;
  Duration frame_lateness_{};  ///< Of the next.
  Instant cut_until_;
  Instant asleep_until_;
  std::optional<Address> blocked_;
  Corruptor corruptor_;
  std::optional<ClientCore> core_;
  std::optional<BotInputs<ClientCore>> bot_;
  InputSource* inputs_ = nullptr;
  Audit audit_;
  std::uint64_t wire_bytes_ = 0;
};

}  // namespace backstep
