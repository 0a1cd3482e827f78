#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "base/posix/descriptor.hpp"

namespace backstep::testing {

/// A TCP connection to 127.0.0.1, for a caller that is slow or does not keep to HTTP. A call that
/// waits longer than `patience` throws.
class RawConnection {
 public:
  struct Response {
    int status = 0;  ///< 0 if the server hung up before the end of a head.
    std::string head;
    std::string body;
  };

  /// Connects, and sends `first`.
  explicit RawConnection(std::uint16_t port, std::string_view first = "");

  /// False if the server has hung up.
  bool send(std::string_view bytes);
  /// The next response, with as much of a body as its Content-Length says.
  Response read_response();
  /// All that is left, until the server hangs up.
  std::string read_to_end();
  /// Whether the server has yet to send anything more, or to hang up. It does not wait.
  [[nodiscard]] bool is_quiet() const;

 private:
  /// False once the server has hung up.
  bool receive();
  std::string take(std::size_t size);

  Descriptor socket_;
  std::string received_;
};

}  // namespace backstep::testing
