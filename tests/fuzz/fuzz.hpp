#pragma once

#include <source_location>
#include <utility>
#include <vector>

#include "base/byte_io.hpp"
#include "transport/datagram.hpp"

// An input is a script: a list of steps, each a kind and some bytes. A target puts the checksum or
// the cipher around a step's bytes itself, so that mutations reach the code behind them.

namespace backstep::fuzz {

struct Step {
  std::uint8_t kind = 0;
  Buffer body;  ///< An allocation of its own, so that ASan sees a read past its end.

  /// The kind, as one of an enumeration that ends in `count`.
  template <class Kind>
  [[nodiscard]] Kind as() const {
    return Kind(kind % std::uint8_t(Kind::count));
  }
};

using Script = std::vector<Step>;

inline Buffer copy_of(Bytes bytes) { return {bytes.begin(), bytes.end()}; }

template <class Kind>
Step step(Kind kind, Bytes body = {}) {
  return {std::uint8_t(kind), copy_of(body)};
}

/// Each target defines these two. The seeds are valid uses, made by the real encoders.
std::vector<Script> seeds();
void run(const Script& script);

/// Reports a finding unless `holds`.
void require(bool holds, std::source_location where = std::source_location::current());

/// Keeps datagrams until they are delivered.
class Mailbag final : public DatagramSink {
 public:
  void send(const Address& /*to*/, Bytes datagram) override {
    require(datagram.size() <= max_datagram_size);
    datagrams_.push_back(copy_of(datagram));
  }
  std::vector<Buffer> take() { return std::exchange(datagrams_, {}); }

 private:
  std::vector<Buffer> datagrams_;
};

inline constexpr Address server_address = Address::v4({192, 0, 2, 1}, 7777);
inline constexpr Address client_address = Address::v4({192, 0, 2, 2}, 5000);
inline constexpr Instant start_time{std::chrono::hours{1}};
inline constexpr std::int64_t unix_time = 1'800'000'000;

}  // namespace backstep::fuzz
