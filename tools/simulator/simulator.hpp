#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <vector>

#include "room/host/host.hpp"
#include "tools/simulator/simulated_client.hpp"

namespace backstep {

/// A further server in a simulation, which its owner puts together.
class SimulatedMachine {
 public:
  virtual ~SimulatedMachine() = default;
  virtual void receive(const Address& from, MutableBytes datagram) = 0;
  /// Is called whenever anything has happened, and at its deadline.
  virtual void advance() = 0;
  [[nodiscard]] virtual Instant deadline() const = 0;
};

/// A server and any number of clients, all running their real logic over modelled links, in virtual
/// time. The same seed and calls give the same run, so any failure can be repeated.
class Simulator : private DatagramSink {
 public:
  static constexpr Address server_address = Address::v4({192, 0, 2, 1}, 7777);

  /// If `config.observe` is set, its observers hear everything too. Unless `find_outcome`
  /// is, late clients are answered from the record.
  Simulator(HostConfig config, std::uint64_t seed);
  Simulator(const Simulator&) = delete;
  Simulator& operator=(const Simulator&) = delete;

  /// The client starts connecting at once, and lasts as long as the simulator. Options that a
  /// Session would refuse throw std::invalid_argument.
  SimulatedClient& add_client(ClientSpec spec = {});
  /// The client dies without a word, and its memory is freed. Not from within a frame's hook.
  void remove_client(const SimulatedClient& client);
  [[nodiscard]] const std::vector<std::unique_ptr<SimulatedClient>>& clients() const {
    return clients_;
  }
  /// An address that no client has had.
  Address fresh_address();

  void run_for(Duration duration);
  /// Runs until `done()`, which is asked every millisecond or so. False if `limit` passes first.
  bool run_until(const std::function<bool()>& done, Duration limit);
  [[nodiscard]] Instant now() const { return now_; }

  Host& host() { return *host_; }
  ServerRecord& record() { return record_; }

  /// It gets what is sent to that address from now on, and must outlive the last run.
  void attach(const Address& address, SimulatedMachine& machine) { machines_[address] = &machine; }
  /// For such a machine to send with.
  void deliver(const Address& from, const Address& to, Bytes datagram);

  /// Hands the server a datagram as if it had just arrived.
  void inject(const Address& from, Bytes datagram);
  /// Takes what the server sends to an address that is no client's.
  std::function<void(const Address&, Bytes)> on_stray;
  /// The server does nothing for a while. What arrives meanwhile waits.
  void freeze_server(Duration duration) { server_frozen_until_ = now_ + duration; }
  /// The server dies without a word. There is no host() until it is replaced.
  void kill_server();
  /// The same, if it is running, and one that knows nothing takes its place.
  void replace_server();
  /// What the server takes for the date. It does not advance by itself.
  std::int64_t unix_seconds = 1'800'000'000;

 private:
  void send(const Address& to, Bytes datagram) override { deliver(server_address, to, datagram); }
  void receive(const Address& from, MutableBytes datagram);
  void run_instant();

  HostConfig config_;
  SeededEntropy entropy_;
  ServerRecord record_;
  Instant now_{std::chrono::hours{1}};
  Instant server_frozen_until_;
  std::optional<Host> host_;
  std::map<Address, SimulatedMachine*> machines_;
  std::vector<std::unique_ptr<SimulatedClient>> clients_;
  std::vector<std::pair<Address, Buffer>> waiting_;  ///< For a frozen server.
  std::uint32_t addresses_ = 0;
  std::size_t last_addressee_ = 0;
};

}  // namespace backstep
