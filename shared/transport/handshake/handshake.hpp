#pragma once

#include <array>
#include <optional>

#include "transport/datagram.hpp"
#include "transport/handshake/admission.hpp"
#include "transport/handshake/token.hpp"

// The three datagrams of the handshake, shared by the Dialer and the Acceptor; and the recall,
// which stands for all three.

namespace backstep::handshake {

/// How soon an unanswered step is repeated.
inline constexpr Duration retry_interval = std::chrono::milliseconds{60};

/// What a client adds to its token. The challenge and the traffic keys depend on all of it, so
/// nobody on the way can alter it.
struct ClientPart {
  std::array<std::uint8_t, 16> random{};
  Redial redial;
  GameTag game;
};

using ServerRandom = LongNonce;

/// What the server would otherwise have to remember between its challenge and the response.
struct ChallengeClaims {
  PlayerId player{};
  std::int64_t expires = 0;
  std::int64_t timeout_seconds = 0;
  KeyPair keys;
  UserData user_data{};
  Redial redial;
  GameTag game;
  std::uint64_t trusted_size = 0;
  std::array<std::uint8_t, max_trusted_size> trusted{};
};

/// A serial number, then the claims, which the server encrypts for itself.
using ChallengeToken =
    std::array<std::uint8_t, sizeof(std::uint64_t) + sizeof(ChallengeClaims) + tag_size>;

struct Request {
  EncryptedToken token;
  ClientPart client;
  /// Which of the client's server addresses this went to. The challenge echoes it, because a server
  /// with several addresses may answer from another.
  std::uint8_t route = 0;
};

struct Challenge {
  ServerRandom random{};
  std::uint8_t route = 0;
  ChallengeToken token{};
};

inline constexpr std::size_t request_size = 1143;
inline constexpr std::size_t challenge_size = 1 + sizeof(Challenge) + tag_size;
inline constexpr std::size_t response_size = 1 + sizeof(ChallengeToken);
static_assert(challenge_size < request_size, "An unproved address gets less than it sent");

std::array<std::uint8_t, request_size> write_request(const Request& request);

/// `datagram` has request_size bytes. Nothing if it is for another version of the token.
std::optional<Request> read_request(Bytes datagram);

/// Only the token's holder can read a challenge, and only as the answer to its own request.
std::array<std::uint8_t, challenge_size> write_challenge(const Challenge& challenge,
                                                         const KeyPair& token_keys,
                                                         const ClientPart& client);
std::optional<Challenge> read_challenge(MutableBytes datagram, const KeyPair& token_keys,
                                        const ClientPart& client);

/// Keys for one connection alone, however often its token is used.
KeyPair traffic_keys(const KeyPair& token_keys, const ClientPart& client,
                     const ServerRandom& server_random);

/// Tells a client to go on with a new connection, in place of the one that its handshake made.
struct Recall {
  std::uint64_t number = 0;  ///< From 1, for each handshake.
  ConnectionId id{};
};

inline constexpr std::size_t recall_size =
    1 + sizeof(std::uint64_t) + sizeof(ConnectionId) + tag_size;

/// In these three, `keys` are the traffic keys of the handshake.
std::array<std::uint8_t, recall_size> write_recall(const Recall& recall, const KeyPair& keys);
std::optional<Recall> read_recall(Bytes datagram, const KeyPair& keys);
/// The traffic keys after so many recalls, which may be none.
KeyPair keys_after(std::uint64_t recalls, const KeyPair& keys);

}  // namespace backstep::handshake
