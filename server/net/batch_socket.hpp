#pragma once

#include <memory>
#include <span>
#include <vector>

#include "server/platform/files.hpp"
#include "server/platform/poll.hpp"
#include "server/telemetry/worker_metrics.hpp"
#include "transport/datagram.hpp"

namespace backstep {

/// One thread's socket on the server's UDP port. It moves datagrams in batches and never blocks.
class BatchSocket final : public DatagramSink {
 public:
  static constexpr std::size_t batch_size = 128;

  /// `socket` is one of those of the SharedPort at `address`.
  BatchSocket(Descriptor socket, const Address& address);
  ~BatchSocket() override;

  /// Is ready when a datagram is waiting.
  [[nodiscard]] Awaited awaited() const { return await_input(socket_.get()); }

  /// The datagrams that are waiting, up to batch_size. They last until the next call.
  std::span<const Datagram> receive();
  /// Queues a datagram until flush(), or until the batch is full.
  void send(const Address& to, Bytes datagram) override;
  /// What the kernel will not take is lost, like any datagram.
  void flush();

  [[nodiscard]] const WorkerMetrics::Traffic& traffic() const { return traffic_; }

 private:
  struct Batch;

  Descriptor socket_;
  bool is_v4_;
  std::unique_ptr<Batch> incoming_;
  std::unique_ptr<Batch> outgoing_;
  std::size_t queued_ = 0;
  std::array<Datagram, batch_size> received_;
  WorkerMetrics::Traffic traffic_;
};

}  // namespace backstep
