#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <utility>

#include <backstep/error.hpp>
#include <backstep/mismatch.hpp>

#include "transport/handshake/admission.hpp"

namespace backstep {

/// Where a client is to dial for its room.
struct Referral {
  ServerAddresses server;  ///< None for the one that says so.
  RoomId room{};
  RoomPass pass{};
};

/// Why a connection ended. Both ends learn it.
struct CloseReason {
  /// What each end does next. The numbers cross the wire.
  enum class Kind : std::uint8_t {
    /// One end is done. A player who closes so gives up the seats.
    orderly = 0,
    /// The conversation broke off, and may go on: the client dials again, and the seats wait.
    interrupted = 1,
    /// One end will not go on with the other, and dialling again would not help.
    rejected = 2,
    /// As `interrupted`, but the client dials the server of the referral.
    moved = 3,
  };

  Kind kind = Kind::rejected;
  Error error;  ///< What to tell the game, or the log. It decides nothing.
  /// What differs, if that is why. Its file does not cross the wire, as only a client finds one.
  std::shared_ptr<const Mismatch> mismatch;
  std::shared_ptr<const Referral> referral;  ///< If it is `moved`.

  static CloseReason orderly(std::string message) {
    return {Kind::orderly, {ErrorCode::closed, std::move(message)}};
  }
  static CloseReason interrupted(std::string message) {
    return {Kind::interrupted, {ErrorCode::timed_out, std::move(message)}};
  }
  static CloseReason rejected(Error error) { return {Kind::rejected, std::move(error)}; }
  static CloseReason moved(Referral referral) {
    return {Kind::moved,
            {ErrorCode::timed_out, "the room has moved"},
            nullptr,
            std::make_shared<const Referral>(std::move(referral))};
  }
  static CloseReason incompatible(Mismatch mismatch, std::string message) {
    return {Kind::rejected,
            {ErrorCode::incompatible, std::move(message)},
            std::make_shared<const Mismatch>(std::move(mismatch))};
  }
};

}  // namespace backstep
