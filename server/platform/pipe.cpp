#include "server/platform/pipe.hpp"

#include <array>
#include <bit>
#include <cerrno>

#include <sys/socket.h>

namespace backstep {

Expected<std::pair<Descriptor, Descriptor>> MessagePipe::make_ends() {
  std::array<int, 2> ends{};
  if (::socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0, ends.data()) != 0) {
    return system_failure("make a pipe");
  }
  // The kernel grants what it likes of this. Less only means more rounds for a large message.
  constexpr int buffer_size = 4 << 20;
  for (const int end : ends)
    ::setsockopt(end, SOL_SOCKET, SO_SNDBUF, &buffer_size, sizeof buffer_size);
  return std::pair(Descriptor(ends[0]), Descriptor(ends[1]));
}

void MessagePipe::send(Buffer message) {
  const auto size =
      std::bit_cast<std::array<std::uint8_t, 4>>(static_cast<std::uint32_t>(message.size()));
  message.insert(message.begin(), size.begin(), size.end());
  unsent_bytes_ += message.size();
  unsent_.push_back(std::move(message));
  flush();
}

void MessagePipe::flush() {
  while (!unsent_.empty()) {
    const Bytes rest = Bytes(unsent_.front()).subspan(sent_of_first_);
    const ssize_t sent = ::send(end_.get(), rest.data(), rest.size(), MSG_NOSIGNAL);
    if (sent < 0 && (errno == EAGAIN || errno == EINTR)) return;
    // Whatever else has gone wrong, nobody is going to read it.
    const std::size_t done = sent < 0 ? rest.size() : static_cast<std::size_t>(sent);
    unsent_bytes_ -= done;
    sent_of_first_ += done;
    if (done < rest.size()) return;
    unsent_.pop_front();
    sent_of_first_ = 0;
  }
}

std::optional<Buffer> MessagePipe::receive() {
  if (!incoming_) {
    if (!fill({reinterpret_cast<std::uint8_t*>(&incoming_size_), sizeof incoming_size_}))
      return std::nullopt;
    is_closed_ = is_damaged_ = incoming_size_ > max_message_size;
    if (is_closed_) return std::nullopt;
    incoming_.emplace(incoming_size_);
  }
  return fill(*incoming_) ? std::exchange(incoming_, std::nullopt) : std::nullopt;
}

bool MessagePipe::fill(MutableBytes whole) {
  while (!is_closed_ && filled_ < whole.size()) {
    const ssize_t got = ::recv(end_.get(), &whole[filled_], whole.size() - filled_, 0);
    if (got < 0 && (errno == EAGAIN || errno == EINTR)) return false;
    is_closed_ = got <= 0;
    filled_ += std::max<ssize_t>(got, 0);
  }
  filled_ = 0;
  return !is_closed_;
}

std::optional<Buffer> MessagePipe::await_message(Instant until) {
  for (;;) {
    flush();
    std::optional<Buffer> message = receive();
    if (message || is_closed_ || steady_now() >= until) return message;
    Awaited ready = awaited();
    wait_for_any({&ready, 1}, until);
  }
}

void MessagePipe::await_sent() {
  while (!unsent_.empty() && !is_closed_)
    await_message(steady_now() + std::chrono::milliseconds{1});
}

}  // namespace backstep
