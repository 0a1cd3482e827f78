#pragma once

#include <array>
#include <optional>

#include "transport/datagram.hpp"
#include "transport/handshake/token.hpp"

// The three datagrams of the handshake, shared by the Dialer and the Acceptor.

namespace backstep::handshake {

/// How soon an unanswered step is repeated.
inline constexpr Duration retry_interval = std::chrono::milliseconds{60};

using ClientRandom = std::array<std::uint8_t, 16>;
using ServerRandom = LongNonce;

/// What the server would otherwise have to remember, encrypted for itself: a serial number, then a
/// box of the player, the expiry, the timeout, the traffic keys and the user data.
using ChallengeToken =
    std::array<std::uint8_t, 8 + 3 * 8 + sizeof(KeyPair) + sizeof(UserData) + tag_size>;

struct Request {
  EncryptedToken token;
  ClientRandom random{};
  /// Which of the client's server addresses this went to. The challenge echoes it, because a server
  /// with several addresses may answer from another.
  std::uint8_t route = 0;
};

struct Challenge {
  ServerRandom random{};
  std::uint8_t route = 0;
  ChallengeToken token{};
};

inline constexpr std::size_t request_size = 1095;
inline constexpr std::size_t challenge_size = 1 + sizeof(Challenge) + tag_size;
inline constexpr std::size_t response_size = 1 + sizeof(ChallengeToken);
static_assert(challenge_size < request_size, "An unproved address gets less than it sent");

std::array<std::uint8_t, request_size> write_request(const Request& request);

/// `datagram` has request_size bytes. Nothing if it is for another version of the token.
std::optional<Request> read_request(Bytes datagram);

/// Only the token's holder can read a challenge, and only as the answer to its own request.
std::array<std::uint8_t, challenge_size> write_challenge(const Challenge& challenge,
                                                         const KeyPair& token_keys,
                                                         const ClientRandom& client_random);
std::optional<Challenge> read_challenge(MutableBytes datagram, const KeyPair& token_keys,
                                        const ClientRandom& client_random);

/// Keys for one connection alone, however often its token is used.
KeyPair traffic_keys(const KeyPair& token_keys, const ClientRandom& client_random,
                     const ServerRandom& server_random);

}  // namespace backstep::handshake
