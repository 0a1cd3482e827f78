#pragma once

#include <memory>
#include <vector>

#include <backstep/client/transport.hpp>

#include "base/posix/descriptor.hpp"
#include "transport/address.hpp"

namespace backstep::cli {

/// One UDP socket that serves many clients of a server on this machine, with a few system calls for
/// all of them. Each client has an address of its own in 127.0.0.0/8, which is how the
/// server tells them apart, and how its answers are sorted.
class SharedSocket : public std::enable_shared_from_this<SharedSocket> {
 public:
  /// A frame's datagrams for this many fit in the smallest usual receive buffer.
  static constexpr std::size_t max_clients = 128;

  static bool reaches(const Address& server) { return server.is_v4() && server.is_loopback(); }
  static Expected<std::shared_ptr<SharedSocket>> open(const Address& server);

  SharedSocket(Descriptor socket, const Address& server);
  SharedSocket(const SharedSocket&) = delete;
  SharedSocket& operator=(const SharedSocket&) = delete;
  /// Sends what is left, such as the clients' close frames.
  ~SharedSocket();

  /// The transport keeps the socket alive.
  std::shared_ptr<Transport> add_client();

  /// Sorts what has arrived by client, in place of whatever lay there unread.
  void collect();
  /// Sends what the clients have sent. Many datagrams do not wait for this.
  void flush();

 private:
  class ClientTransport;
  struct Batch;

  static constexpr std::uint32_t none = UINT32_MAX;

  struct Arrival {
    std::uint32_t offset = 0;  ///< In `arrived_bytes_`.
    std::uint32_t size = 0;
    std::uint32_t next = none;  ///< For the same client.
  };

  struct Queue {
    std::uint32_t first = none;
    std::uint32_t last = none;
  };

  void keep(std::size_t client, Bytes datagram);
  std::size_t receive(std::size_t client, MutableBytes buffer);
  void send(std::size_t client, const Address& server, Bytes datagram);

  Descriptor socket_;
  Address server_;
  std::unique_ptr<Batch> batch_;
  std::size_t unsent_ = 0;  ///< At the start of the batch.
  std::vector<Queue> queues_;
  std::vector<Arrival> arrivals_;
  Buffer arrived_bytes_;
};

}  // namespace backstep::cli
