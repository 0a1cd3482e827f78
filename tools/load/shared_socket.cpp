#include "tools/load/shared_socket.hpp"

#include <algorithm>
#include <bit>
#include <cstring>

#include <netinet/in.h>
#include <sys/socket.h>

#include "base/copy_bytes.hpp"

namespace backstep::cli {
namespace {

constexpr std::uint32_t first_client_address = 0x7f010001;  // 127.1.0.1
constexpr std::size_t batch_size = 32;
constexpr std::size_t max_arrivals = 4096;
constexpr int buffer_size = 4 << 20;

sockaddr_in name_of(const Address& address) {
  return {AF_INET, htons(address.port), std::bit_cast<in_addr>(address.ipv4())};
}

}  // namespace

/// A control message that says which of our addresses a datagram is from, or for.
struct OwnAddress {
  alignas(cmsghdr) std::array<std::uint8_t, CMSG_SPACE(sizeof(in_pktinfo))> bytes{};

  [[nodiscard]] std::size_t client() const {
    in_pktinfo info{};
    std::memcpy(&info, &bytes[CMSG_LEN(0)], sizeof info);
    return ntohl(info.ipi_addr.s_addr) - first_client_address;
  }

  void set_client(std::size_t client) {
    const cmsghdr header{CMSG_LEN(sizeof(in_pktinfo)), IPPROTO_IP, IP_PKTINFO};
    const in_pktinfo info{.ipi_spec_dst = {htonl(first_client_address + std::uint32_t(client))}};
    std::memcpy(bytes.data(), &header, sizeof header);
    std::memcpy(&bytes[CMSG_LEN(0)], &info, sizeof info);
  }
};

struct SharedSocket::Batch {
  struct Slot {
    sockaddr_in peer{};
    OwnAddress own;
    iovec span{};
    std::array<std::uint8_t, Transport::max_datagram_size> bytes{};
  };

  Slot& prepare(std::size_t index, std::size_t size) {
    Slot& slot = slots[index];
    slot.span = {slot.bytes.data(), size};
    headers[index].msg_hdr = {&slot.peer, sizeof slot.peer, &slot.span,
                              1,          &slot.own,        sizeof slot.own};
    return slot;
  }

  std::array<mmsghdr, batch_size> headers{};
  std::array<Slot, batch_size> slots{};
};

class SharedSocket::ClientTransport final : public Transport {
 public:
  ClientTransport(std::shared_ptr<SharedSocket> socket, std::size_t index, const Address& server)
      : socket_(std::move(socket)), index_(index), server_(server) {}

  void send(Bytes datagram) override { socket_->send(index_, server_, datagram); }
  std::size_t receive(MutableBytes buffer) override { return socket_->receive(index_, buffer); }

  std::shared_ptr<Transport> open(const std::string& server) override {
    const std::optional<Address> address = Address::parse(server);
    if (!address || !reaches(*address)) return nullptr;
    return std::make_shared<ClientTransport>(socket_, index_, *address);
  }

 private:
  std::shared_ptr<SharedSocket> socket_;
  std::size_t index_;
  Address server_;
};

Expected<std::shared_ptr<SharedSocket>> SharedSocket::open(const Address& server) {
  Descriptor socket(::socket(AF_INET, SOCK_DGRAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0));
  const auto set = [&](int level, int name, int value) {
    return ::setsockopt(socket.get(), level, name, &value, sizeof value) == 0;
  };
  // A datagram that may not be fragmented needs no id, which the kernel is slow to draw.
  if (!socket || !set(IPPROTO_IP, IP_PKTINFO, 1) || !set(SOL_SOCKET, SO_RCVBUF, buffer_size) ||
      !set(IPPROTO_IP, IP_MTU_DISCOVER, IP_PMTUDISC_DO)) {
    return system_failure("open a UDP socket");
  }
  return std::make_shared<SharedSocket>(std::move(socket), server);
}

SharedSocket::SharedSocket(Descriptor socket, const Address& server)
    : socket_(std::move(socket)), server_(server), batch_(std::make_unique<Batch>()) {}

SharedSocket::~SharedSocket() { flush(); }

std::shared_ptr<Transport> SharedSocket::add_client() {
  queues_.emplace_back();
  return std::make_shared<ClientTransport>(shared_from_this(), queues_.size() - 1, server_);
}

void SharedSocket::collect() {
  flush();
  std::ranges::fill(queues_, Queue{});
  arrivals_.clear();
  arrived_bytes_.clear();
  for (std::size_t read = 0; read < max_arrivals; read += batch_size) {
    for (std::size_t i = 0; i < batch_size; ++i) batch_->prepare(i, Transport::max_datagram_size);
    const int got = ::recvmmsg(socket_.get(), batch_->headers.data(), batch_size, 0, nullptr);
    for (int i = 0; i < got; ++i) {
      const Batch::Slot& slot = batch_->slots[i];
      if (slot.own.client() >= queues_.size()) continue;
      keep(slot.own.client(), Bytes(slot.bytes).first(batch_->headers[i].msg_len));
    }
    if (got < int{batch_size}) return;
  }
}

void SharedSocket::keep(std::size_t client, Bytes datagram) {
  Queue& queue = queues_[client];
  const auto index = static_cast<std::uint32_t>(arrivals_.size());
  (queue.first == none ? queue.first : arrivals_[queue.last].next) = index;
  queue.last = index;
  arrivals_.push_back({std::uint32_t(arrived_bytes_.size()), std::uint32_t(datagram.size())});
  arrived_bytes_.insert(arrived_bytes_.end(), datagram.begin(), datagram.end());
}

std::size_t SharedSocket::receive(std::size_t client, MutableBytes buffer) {
  std::uint32_t& first = queues_[client].first;
  if (first == none) return 0;
  const Arrival& arrival = arrivals_[first];
  first = arrival.next;
  copy_bytes(Bytes(arrived_bytes_).subspan(arrival.offset, arrival.size), buffer);
  return arrival.size;
}

void SharedSocket::send(std::size_t client, const Address& server, Bytes datagram) {
  Batch::Slot& slot = batch_->prepare(unsent_, datagram.size());
  slot.peer = name_of(server);
  slot.own.set_client(client);
  copy_bytes(datagram, slot.bytes);
  if (++unsent_ == batch_size) flush();
}

void SharedSocket::flush() {
  // What the kernel will not take is lost, like any datagram.
  const auto count = static_cast<unsigned>(std::exchange(unsent_, 0));
  if (count > 0) ::sendmmsg(socket_.get(), batch_->headers.data(), count, 0);
}

}  // namespace backstep::cli
