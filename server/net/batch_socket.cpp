#include "server/net/batch_socket.hpp"

#include <sys/socket.h>

#include "base/copy_bytes.hpp"
#include "server/net/socket_address.hpp"

namespace backstep {

struct BatchSocket::Batch {
  Batch() {
    for (std::size_t i = 0; i < batch_size; ++i) {
      spans[i] = {bytes[i].data(), bytes[i].size()};
      headers[i].msg_hdr = {&names[i], sizeof names[i], &spans[i], 1};
    }
  }

  std::array<mmsghdr, batch_size> headers{};
  std::array<iovec, batch_size> spans{};
  std::array<SocketAddress, batch_size> names{};
  /// One byte more, so that a datagram that is too long looks it.
  std::array<std::array<std::uint8_t, max_datagram_size + 1>, batch_size> bytes{};
};

BatchSocket::BatchSocket(Descriptor socket, const Address& address)
    : socket_(std::move(socket)),
      is_v4_(address.is_v4()),
      incoming_(std::make_unique<Batch>()),
      outgoing_(std::make_unique<Batch>()) {}

BatchSocket::~BatchSocket() = default;

std::span<const Datagram> BatchSocket::receive() {
  const int got = ::recvmmsg(socket_.get(), incoming_->headers.data(), batch_size, 0, nullptr);
  const std::size_t count = std::max(got, 0);
  for (std::size_t i = 0; i < count; ++i) {
    const std::size_t size = incoming_->headers[i].msg_len;
    received_[i] = {address_of(incoming_->names[i]), {incoming_->bytes[i].data(), size}};
    traffic_.bytes_received += size;
  }
  traffic_.datagrams_received += count;
  return {received_.data(), count};
}

void BatchSocket::send(const Address& to, Bytes datagram) {
  outgoing_->names[queued_] = name_of(to, is_v4_);
  outgoing_->spans[queued_].iov_len = datagram.size();
  copy_bytes(datagram, outgoing_->bytes[queued_]);
  ++traffic_.datagrams_sent;
  traffic_.bytes_sent += datagram.size();
  if (++queued_ == batch_size) flush();
}

void BatchSocket::flush() {
  for (std::size_t done = 0; done < queued_;) {
    const int sent = ::sendmmsg(socket_.get(), &outgoing_->headers[done],
                                static_cast<unsigned>(queued_ - done), 0);
    // An error is about the first datagram alone.
    traffic_.send_failures += sent > 0 ? 0 : 1;
    done += std::max(sent, 1);
  }
  queued_ = 0;
}

}  // namespace backstep
