#include "server/net/batch_socket.hpp"

#include <cstring>

#include <sys/socket.h>

#include "base/copy_bytes.hpp"
#include "server/net/socket_address.hpp"

namespace backstep {

namespace {

/// The control message that says which of the server's addresses a datagram was sent to, or is to
/// be sent from.
struct alignas(cmsghdr) PacketInfo {
  std::array<std::uint8_t, CMSG_SPACE(sizeof(in6_pktinfo))> bytes;
};

template <class Info>
Info read_info(const cmsghdr* message) {
  Info info;
  std::memcpy(&info, CMSG_DATA(message), sizeof info);
  return info;
}

Address::V6 called_address(const msghdr& header) {
  const cmsghdr* const message = CMSG_FIRSTHDR(&header);
  if (message == nullptr) return {};
  if (message->cmsg_level == IPPROTO_IPV6)
    return std::bit_cast<Address::V6>(read_info<in6_pktinfo>(message).ipi6_addr);
  return Address::v4(std::bit_cast<Address::V4>(read_info<in_pktinfo>(message).ipi_spec_dst), 0).ip;
}

template <class Info>
void write_info(msghdr& header, int level, int type, const Info& info) {
  header.msg_controllen = CMSG_SPACE(sizeof info);
  auto* const message = static_cast<cmsghdr*>(header.msg_control);
  message->cmsg_len = CMSG_LEN(sizeof info);
  message->cmsg_level = level;
  message->cmsg_type = type;
  std::memcpy(CMSG_DATA(message), &info, sizeof info);
}

void set_source(msghdr& header, const Address::V6& source, bool socket_is_v4) {
  if (source == Address::V6{}) {
    header.msg_controllen = 0;
  } else if (socket_is_v4) {
    write_info(header, IPPROTO_IP, IP_PKTINFO,
               in_pktinfo{.ipi_spec_dst = std::bit_cast<in_addr>(Address{source}.ipv4())});
  } else {
    write_info(header, IPPROTO_IPV6, IPV6_PKTINFO, in6_pktinfo{std::bit_cast<in6_addr>(source)});
  }
}

}  // namespace

struct BatchSocket::Batch {
  Batch() {
    for (std::size_t i = 0; i < batch_size; ++i) {
      spans[i] = {bytes[i].data(), bytes[i].size()};
      headers[i].msg_hdr = {&names[i], sizeof names[i], &spans[i], 1, &infos[i], sizeof infos[i]};
    }
  }

  std::array<mmsghdr, batch_size> headers{};
  std::array<iovec, batch_size> spans{};
  std::array<SocketAddress, batch_size> names{};
  std::array<PacketInfo, batch_size> infos{};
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
    msghdr& header = incoming_->headers[i].msg_hdr;
    received_[i].address.called = called_address(header);
    header.msg_controllen = sizeof(PacketInfo);  // The kernel has put in what it used.
    traffic_.bytes_received += size;
  }
  traffic_.datagrams_received += count;
  return {received_.data(), count};
}

void BatchSocket::send(const Address& to, Bytes datagram) {
  outgoing_->names[queued_] = name_of(to, is_v4_);
  set_source(outgoing_->headers[queued_].msg_hdr, to.called, is_v4_);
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
