#pragma once

#include <vector>

#include "protocol/messages.hpp"
#include "transport/connection/connection.hpp"

namespace backstep {

/// The client's own room messages, until the room has had time to pass them on. All that it keeps
/// are posted again on each new connection, so a server that fails or hands over loses none.
class MessageOutbox {
 public:
  Expected<> queue(Bytes payload, std::span<const PlayerId> to);

  [[nodiscard]] bool has_unposted() const { return !kept_.empty() && !kept_.back().is_posted; }

  /// For a new connection.
  void repost();
  void acknowledge(message::MailReceipt receipt, Instant now);
  /// Posts what is due, on a connection that the room has let in.
  void flush(Connection& connection) {
    if (!kept_.empty()) do_flush(connection);
  }

 private:
  struct Kept {
    message::Mail mail;
    bool is_posted = false;
    Instant safe_at = never;  ///< If the server is still heard then, it has done its part.
  };

  void do_flush(Connection& connection);

  std::vector<Kept> kept_;
  std::uint32_t last_sequence_ = 0;
};

}  // namespace backstep
