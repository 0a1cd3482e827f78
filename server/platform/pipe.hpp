#pragma once

#include <deque>
#include <optional>
#include <utility>

#include <backstep/types.hpp>

#include "base/posix/descriptor.hpp"
#include "server/platform/poll.hpp"

namespace backstep {

/// One end of a two-way pipe for whole messages, between threads or processes. It blocks only where
/// a function says so, and is for one thread at a time.
class MessagePipe {
 public:
  /// A message may hold a few states. A longer one breaks the pipe.
  static constexpr std::size_t max_message_size = 256 << 20;

  static Expected<std::pair<Descriptor, Descriptor>> make_ends();
  explicit MessagePipe(Descriptor end) : end_(std::move(end)) {}

  /// Unless others are waiting, the message leaves at once, and so outlives this process.
  void send(Buffer message);
  /// Sends what is waiting, as far as the other end has made room.
  void flush();
  [[nodiscard]] std::size_t unsent_bytes() const { return unsent_bytes_; }

  /// The next message that has arrived whole.
  std::optional<Buffer> receive();
  /// Whether receive() has found that no more will come.
  [[nodiscard]] bool is_closed() const { return is_closed_; }
  /// Whether that is because what came was no message.
  [[nodiscard]] bool is_damaged() const { return is_damaged_; }

  /// Is ready when there may be something to receive or to flush.
  [[nodiscard]] Awaited awaited() const { return await_input(end_.get(), !unsent_.empty()); }
  /// Flushes and waits until a message has arrived, the pipe has closed, or it is `until`.
  std::optional<Buffer> await_message(Instant until);
  /// Waits until all has been sent, and drops what arrives meanwhile.
  void await_sent();

 private:
  bool fill(MutableBytes whole);

  Descriptor end_;
  std::deque<Buffer> unsent_;  ///< Each begins with its size.
  std::size_t sent_of_first_ = 0;
  std::size_t unsent_bytes_ = 0;
  std::uint32_t incoming_size_ = 0;
  std::optional<Buffer> incoming_;
  std::size_t filled_ = 0;
  bool is_closed_ = false;
  bool is_damaged_ = false;
};

}  // namespace backstep
