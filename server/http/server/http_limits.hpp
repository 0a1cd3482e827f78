#pragma once

#include <chrono>
#include <cstddef>

#include <backstep/types.hpp>

namespace backstep {

/// All that callers can make an HttpServer hold, and for how long.
struct HttpLimits {
  std::size_t url_bytes = 2 << 10;
  std::size_t headers = 64;
  std::size_t header_bytes = 16 << 10;  ///< Of all names and values together.
  std::size_t body_bytes = 24 << 20;    ///< The largest saved state in base64, and a roster.
  std::size_t body_chunks = 1 << 17;    ///< Each takes time to parse, however small.

  /// Bodies over `small_body_bytes` share `large_bodies_bytes` until they have been answered. So
  /// uploads never crowd out ordinary requests.
  std::size_t small_body_bytes = 64 << 10;
  std::size_t large_bodies_bytes = 96 << 20;

  /// At most a quarter of the process's file descriptors, whatever this says. A new connection
  /// past the limit displaces the one that has kept the server waiting longest.
  std::size_t connections = 512;

  // Each is a deadline for the whole step, which a trickle of bytes does not extend.
  Duration head_time = std::chrono::seconds{10};  ///< From connecting, or from the last response.
  Duration body_time = std::chrono::seconds{60};
  Duration handling_time = std::chrono::seconds{90};
  Duration write_time = std::chrono::seconds{30};
  Duration linger_time = std::chrono::seconds{5};  ///< For a refused caller to stop sending.
  Duration stop_time = std::chrono::seconds{2};    ///< For the last responses, on stopping.
};

}  // namespace backstep
