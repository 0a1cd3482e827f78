#pragma once

#include <memory>
#include <span>
#include <vector>

#include "server/platform/files.hpp"
#include "server/telemetry/worker_metrics.hpp"
#include "transport/datagram.hpp"

namespace backstep {

/// One worker's socket on the server's UDP port. It moves datagrams in batches and never blocks.
class BatchSocket final : public DatagramSink {
 public:
  static constexpr std::size_t batch_size = 128;

  /// Binds a socket for each worker. The kernel hands a connection's datagrams to the worker that
  /// its id names, and all of one address's handshakes to the same worker.
  static Expected<std::vector<BatchSocket>> open(Address address, std::size_t workers);

  BatchSocket(BatchSocket&&) noexcept;
  ~BatchSocket() override;

  /// With the real port.
  [[nodiscard]] const Address& address() const { return address_; }
  /// For waiting on.
  [[nodiscard]] int descriptor() const { return socket_.get(); }
  /// What the kernel granted, in bytes.
  [[nodiscard]] std::size_t receive_buffer_size() const;

  /// The datagrams that are waiting, up to batch_size. They last until the next call.
  std::span<const Datagram> receive();
  /// Queues a datagram until flush(), or until the batch is full.
  void send(const Address& to, Bytes datagram) override;
  /// What the kernel will not take is lost, like any datagram.
  void flush();

  [[nodiscard]] WorkerMetrics::Traffic traffic() const;

 private:
  struct Batch;

  BatchSocket(Descriptor socket, const Address& address);

  Descriptor socket_;
  Address address_;
  std::unique_ptr<Batch> incoming_;
  std::unique_ptr<Batch> outgoing_;
  std::size_t queued_ = 0;
  std::array<Datagram, batch_size> received_;
  WorkerMetrics::Traffic traffic_;
};

}  // namespace backstep
