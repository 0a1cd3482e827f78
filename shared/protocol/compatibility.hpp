#pragma once

#include <optional>

#include "protocol/messages.hpp"
#include "transport/connection/close_reason.hpp"

// Whether a client and a server can play together. Each refusal has its Mismatch, and a message.

namespace backstep {

/// Why a server with this game must refuse the untrusted `hello`; nothing if the two agree.
std::optional<CloseReason> check_hello(const message::Hello& hello, const GameIdentity& server);

/// What a client's attempt to load a match's data came to.
struct ClientData {
  Expected<std::uint64_t> fingerprint;
  std::span<const DataFile> files;  ///< Those that it looked for, whether or not it succeeded.
};

/// Why a client of `game` cannot play the match of the untrusted `welcome`; nothing if its data
/// agrees. A load that failed is a mismatch if a file differs, and otherwise just that failure.
std::optional<CloseReason> check_data(const GameIdentity& game, const ClientData& client,
                                      const message::Welcome& welcome);

}  // namespace backstep
