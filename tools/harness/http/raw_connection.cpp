#include "tools/harness/http/raw_connection.hpp"

#include <array>
#include <cerrno>
#include <stdexcept>

#include <netinet/in.h>
#include <poll.h>
#include <sys/socket.h>

#include "tools/harness/process.hpp"

namespace backstep::testing {

RawConnection::RawConnection(std::uint16_t port, std::string_view first)
    : socket_(::socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0)) {
  const timeval limit{.tv_sec = patience.count()};
  for (const int option : {SO_RCVTIMEO, SO_SNDTIMEO}) {
    ::setsockopt(socket_.get(), SOL_SOCKET, option, &limit, sizeof limit);
  }
  const sockaddr_in address{AF_INET, htons(port), {htonl(INADDR_LOOPBACK)}};
  if (::connect(socket_.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0) {
    throw std::runtime_error(system_failure("connect").message);
  }
  send(first);
}

bool RawConnection::send(std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t sent = ::send(socket_.get(), bytes.data(), bytes.size(), MSG_NOSIGNAL);
    if (sent < 0 && errno == EAGAIN) throw std::runtime_error("the server does not read");
    if (sent < 0) return false;
    bytes.remove_prefix(sent);
  }
  return true;
}

RawConnection::Response RawConnection::read_response() {
  constexpr std::string_view blank_line = "\r\n\r\n";
  constexpr std::string_view length_header = "Content-Length: ";
  while (received_.find(blank_line) == std::string::npos) {
    if (!receive()) return {};
  }
  Response response{.head = take(received_.find(blank_line) + blank_line.size())};
  response.status = std::stoi(response.head.substr(response.head.find(' ')));
  if (const std::size_t at = response.head.find(length_header); at != std::string::npos) {
    response.body = take(std::stoul(response.head.substr(at + length_header.size())));
  }
  return response;
}

std::string RawConnection::read_to_end() { return take(std::string::npos); }

bool RawConnection::is_quiet() const {
  pollfd readable{socket_.get(), POLLIN};
  return received_.empty() && ::poll(&readable, 1, 0) == 0;
}

bool RawConnection::receive() {
  std::array<char, 64 << 10> buffer{};
  const ssize_t size = ::recv(socket_.get(), buffer.data(), buffer.size(), 0);
  if (size < 0 && errno == EAGAIN) throw std::runtime_error("the server is silent");
  if (size > 0) received_.append(buffer.data(), size);
  return size > 0;
}

std::string RawConnection::take(std::size_t size) {
  while (received_.size() < size) {
    if (!receive()) break;
  }
  std::string taken = received_.substr(0, size);
  received_.erase(0, size);
  return taken;
}

}  // namespace backstep::testing
