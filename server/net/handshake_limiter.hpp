#pragma once

#include <vector>

#include <backstep/math/fnv.hpp>

#include "base/byte_io.hpp"
#include "base/token_bucket.hpp"
#include "transport/datagram.hpp"
#include "transport/handshake/handshake.hpp"

namespace backstep {

/// Bounds the time that a server spends on handshakes, and keeps one sender from using all of it.
/// Its memory is fixed.
class HandshakeLimiter {
 public:
  /// `salt` is secret, so that nobody can aim at another's bucket.
  HandshakeLimiter(std::size_t per_second, std::uint64_t salt)
      : salt_(salt),
        // A handshake is two datagrams. A quarter of a second's worth may come at once.
        all_(Duration{std::chrono::seconds{1}} / (2 * per_second),
             std::int64_t(per_second / 2 + 2)) {}

  /// Whether a datagram may go on. Those that cost no cryptography always may.
  bool admits(const Datagram& datagram, Instant now) {
    const std::size_t size = datagram.bytes.size();
    if (size != handshake::request_size && size != handshake::response_size) return true;
    if (is_connection_kind(datagram.bytes[0])) return true;
    const Address& from = datagram.address;
    const std::uint64_t hash = Fnv64{}.add(salt_).add(from.port).add(text_of(from.ip)).value();
    return senders_[(hash >> 32) % senders_.size()].take(now) && all_.take(now);
  }

 private:
  std::uint64_t salt_;
  TokenBucket all_;
  std::vector<TokenBucket> senders_{4096, TokenBucket{std::chrono::milliseconds{10}, 50}};
};

}  // namespace backstep
