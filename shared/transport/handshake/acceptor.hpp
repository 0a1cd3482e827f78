#pragma once

#include <array>
#include <optional>
#include <vector>

#include "transport/datagram.hpp"
#include "transport/entropy.hpp"
#include "transport/handshake/admission.hpp"
#include "transport/handshake/token.hpp"

namespace backstep {

/// The server's side of the handshake. It remembers nothing about a client: all that it needs
/// comes back, encrypted, in the response. Its memory is fixed, and it sends less than it receives.
class Acceptor {
 public:
  struct Config {
    Key key = development_key;
    std::uint64_t protocol_id = 0;
    std::vector<Address> advertised;  ///< A token must list one of these, or come with a pass...
    bool check_servers = true;        ///< ...unless this is off.
  };

  /// `entropy` must outlive the Acceptor.
  Acceptor(Config config, Entropy& entropy);

  /// Takes any datagram that has no connection id, and may overwrite it. Answers a request with a
  /// challenge, and the first response to that challenge with an Admission.
  std::optional<Admission> receive(const Address& from, MutableBytes datagram,
                                   std::int64_t unix_seconds, DatagramSink& sink);

  [[nodiscard]] RoomPass pass_for(RoomId room, PlayerId player) const;
  [[nodiscard]] const DropCounts& drops() const { return drops_; }

 private:
  /// A run of challenges under one key. The key and the record of which were answered are
  /// forgotten together, so no response can be admitted twice, whatever the clock does.
  struct Batch {
    Key key{};
    std::uint64_t first = 0;
    std::uint64_t issued = 0;
    std::vector<bool> answered;
  };

  void retire_old_batches(std::int64_t unix_seconds);
  void begin_batch();
  [[nodiscard]] bool is_for_this_server(const DecryptedToken& token, const Redial& redial) const;
  std::optional<DropReason> challenge(const Address& from, Bytes request, DatagramSink& sink);
  std::optional<Admission> admit(const Address& from, MutableBytes response,
                                 std::int64_t unix_seconds);
  std::nullopt_t drop(DropReason reason);

  Config config_;
  Entropy* entropy_;
  Batch current_;
  Batch previous_;
  std::int64_t batch_began_ = 0;
  DropCounts drops_;
};

}  // namespace backstep
