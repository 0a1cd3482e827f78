#include "bench/server/echo.hpp"

#include <atomic>
#include <future>
#include <thread>

#include <netinet/in.h>
#include <sys/prctl.h>
#include <sys/socket.h>

#include <backstep/server/options.hpp>

#include "bench/clock.hpp"
#include "bench/cores.hpp"
#include "bench/require.hpp"
#include "client-sdk/drivers/udp_endpoint.hpp"
#include "server/net/batch_socket.hpp"
#include "server/net/shared_port.hpp"
#include "tools/load/frame_scheduler.hpp"

namespace backstep::bench {
namespace {

constexpr Duration period = Duration{std::chrono::seconds{1}} / 60;

double echo_until(const std::atomic<bool>& done, int socket) {
  constexpr int batch = BatchSocket::batch_size;
  std::vector<mmsghdr> headers(batch);
  std::vector<iovec> spans(batch);
  std::vector<sockaddr_in> names(batch);
  std::vector<std::array<std::uint8_t, max_datagram_size>> buffers(batch);
  for (int i = 0; i < batch; ++i) {
    spans[i] = {buffers[i].data(), max_datagram_size};
    headers[i].msg_hdr = {&names[i], sizeof names[i], &spans[i], 1};
  }
  ::prctl(PR_SET_TIMERSLACK, 1);
  const Duration window = ServerOptions{}.batch_window;
  const double began = seconds_on(CLOCK_THREAD_CPUTIME_ID);
  double echoed = 0;
  for (Instant read_at; !done;) {
    std::this_thread::sleep_until(read_at + window);
    read_at = std::chrono::steady_clock::now();
    for (int got = batch; got == batch; echoed += got) {
      got = std::max(::recvmmsg(socket, headers.data(), batch, 0, nullptr), 0);
      for (int i = 0; i < got; ++i) spans[i].iov_len = headers[i].msg_len;
      if (got > 0) ::sendmmsg(socket, headers.data(), got, 0);
      for (int i = 0; i < got; ++i) spans[i].iov_len = max_datagram_size;
    }
  }
  return (seconds_on(CLOCK_THREAD_CPUTIME_ID) - began) / echoed;
}

}  // namespace

double measure_echo(std::size_t clients, std::size_t datagram_size, Duration length) {
  // Datagrams of zeros all go to the first socket.
  SharedPort port = require(SharedPort::open(*Address::parse("127.0.0.1:0")));
  const Descriptor socket = require(port.socket(0));
  const std::string server = to_string(port.address());
  cli::FrameScheduler scheduler = require(cli::FrameScheduler::create(clients, server, period));
  std::vector<std::unique_ptr<Endpoint>> carriers;
  for (std::size_t i = 0; i < clients; ++i) {
    const std::shared_ptr<Transport> line = scheduler.transport_for(i);
    carriers.push_back(line ? make_transport_endpoint(line) : require(make_udp_endpoint(server)));
  }

  std::atomic<bool> done = false;
  run_on(Cores::measured);
  auto cost = std::async(std::launch::async, echo_until, std::cref(done), socket.get());
  run_on(Cores::loading);
  const Buffer datagram(datagram_size);
  for (std::int64_t frame = 0; frame < length / period; ++frame) {
    scheduler.run_frames([&](std::size_t client, Instant /*now*/) {
      while (carriers[client]->receive()) continue;
      carriers[client]->send(port.address(), datagram);
    });
  }
  done = true;
  return cost.get();
}

}  // namespace backstep::bench
