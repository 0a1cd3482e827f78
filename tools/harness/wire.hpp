#pragma once

#include <algorithm>
#include <functional>

#include "transport/handshake/acceptor.hpp"
#include "transport/handshake/dialer.hpp"
#include "transport/impairment/impaired_link.hpp"

namespace backstep::test {

using namespace std::chrono_literals;

inline constexpr Address server_address = Address::v4({192, 0, 2, 1}, 7777);
inline constexpr Address client_address = Address::v4({198, 51, 100, 2}, 50000);
inline constexpr Address other_address = Address::v4({203, 0, 113, 3}, 40000);
inline constexpr std::int64_t today = 1'800'000'000;
inline constexpr ConnectionId connection_id = make_connection_id(3, 0x123456);

inline Grant usual_grant() {
  return {.protocol_id = 1,
          .player = PlayerId{7},
          .servers = {server_address},
          .created = today,
          .expires = today + 60};
}

inline Acceptor::Config usual_config() {
  return {.protocol_id = 1, .advertised = {server_address}};
}

/// A sink that keeps what it is sent.
struct Recorder final : DatagramSink {
  struct Sent {
    Address to;
    Buffer bytes;
  };
  std::vector<Sent> sent;

  void send(const Address& to, Bytes datagram) override {
    sent.push_back({to, {datagram.begin(), datagram.end()}});
  }
};

/// A client and a server, joined by two links in virtual time. As in a game, the client runs once
/// a frame, and the server whenever it has a datagram or a deadline.
struct Wire {
  static constexpr Duration frame = 16ms;

  /// One end, and the link that leads away from it.
  struct End final : DatagramSink {
    End(Wire& owner, const Impairment& impairment, std::uint64_t seed)
        : wire(owner), link(impairment, seed) {}

    void send(const Address& to, Bytes datagram) override {
      largest = std::max(largest, datagram.size());
      if (this == &wire.client && to == server_address)
        link.push(wire.client_at, datagram, wire.now);
      if (this == &wire.server && to == wire.client_at)
        link.push(server_address, datagram, wire.now);
    }

    void receive(const Datagram& datagram, Instant arrival) {
      last_arrival = arrival;
      const Received received = connection->receive(datagram.address, datagram.bytes, wire.now);
      if (!received.unreliable.empty() && on_unreliable) on_unreliable(received.unreliable);
    }

    void work() {
      while (auto message = reads ? connection->next_message() : std::nullopt)
        messages.push_back(std::move(*message));
      connection->flush(wire.now, *this);
    }

    void send_unreliable(Bytes payload) { connection->send_unreliable(payload, wire.now, *this); }
    Connection* operator->() { return &*connection; }

    Wire& wire;
    ImpairedLink link;
    std::optional<Connection> connection;
    std::vector<Buffer> messages;
    std::function<void(Bytes)> on_unreliable;
    Instant last_arrival;  ///< At its socket, where a client's datagram then waits for a frame.
    bool reads = true;
    std::size_t largest = 0;
  };

  explicit Wire(const Impairment& impairment = {.delay = 20ms}, std::uint64_t seed = 1,
                const Grant& grant = usual_grant())
      : entropy(seed),
        acceptor(usual_config(), entropy),
        dialer(*parse_token(*mint_token(grant, development_key, entropy)), grant.servers, entropy,
               now),
        client(*this, impairment, 2 * seed),
        server(*this, impairment, 2 * seed + 1) {}

  /// Whether `done` came true within `limit`.
  bool run_until(const std::function<bool()>& done, Duration limit) {
    const Instant end = now + limit;
    while (!done()) {
      const Instant server_due = server.connection ? server->deadline() : never;
      const Instant next = std::min({next_frame, client.link.deadline(), server_due});
      now = std::clamp(next, now, end);
      if (next > end) return false;
      if (now >= next_frame) run_client();
      run_server();
    }
    return true;
  }

  void run(Duration time) {
    run_until([] { return false; }, time);
  }

  bool connect() {
    return run_until([&] { return client.connection.has_value(); }, 10s);
  }

  void run_client() {
    next_frame += frame;
    for (Instant arrival = server.link.deadline(); const auto datagram = server.link.pop(now);
         arrival = server.link.deadline()) {
      if (client.connection) {
        client.receive(*datagram, arrival);
      } else {
        client.connection = dialer.receive(datagram->address, datagram->bytes, now);
      }
    }
    if (!client.connection) return dialer.flush(now, client);
    if (on_frame) on_frame();
    client.work();
  }

  void run_server() {
    while (const auto datagram = client.link.pop(now)) {
      if (peek_connection_id(datagram->bytes)) {
        server.receive(*datagram, now);
      } else if (const auto admission =
                     acceptor.receive(datagram->address, datagram->bytes, today, server)) {
        ++admissions;
        server.connection.emplace(*admission, connection_id, now);
        if (on_admission) on_admission();
      }
    }
    if (server.connection) server.work();
  }

  Instant now{1h};
  Instant next_frame = now;
  Address client_at = client_address;
  SeededEntropy entropy;
  Acceptor acceptor;
  Dialer dialer;
  End client;
  End server;
  int admissions = 0;
  std::function<void()> on_frame;
  std::function<void()> on_admission;
};

}  // namespace backstep::test
