#pragma once

#include <cassert>
#include <cstdint>
#include <optional>
#include <string>
#include <utility>

namespace backstep {

/// What kind of thing went wrong. The numbers cross the wire, so they never change.
enum class ErrorCode : std::uint8_t {
  invalid_argument = 1,  ///< An option or argument makes no sense.
  limit_exceeded = 2,    ///< Something is past a documented limit, which the message names.
  io = 3,                ///< A file or socket could not be used.
  damaged = 4,           ///< Stored or received data is not what its format says.
  unreachable = 5,       ///< The server never answered.
  timed_out = 6,         ///< The other side stopped answering.
  incompatible = 7,      ///< The two sides differ in protocol, game, version, fields or data.
  refused = 8,           ///< The token, seat or room is not available to this client.
  room_full = 9,         ///< Every seat is taken.
  kicked = 10,           ///< The game or the operator removed this client.
  replaced = 11,         ///< The same player connected again from elsewhere.
  closed = 12,           ///< The other side left, or shut down, in good order.
  game_failed = 13,      ///< The game's own code failed.
  not_found = 14,        ///< There is no such room, result or file.
};

/// The one error type. The message is a sentence for a person: the cause, and what to do about it.
struct Error {
  ErrorCode code = ErrorCode::invalid_argument;
  std::string message;
};

/// A value, or the reason that there is none. Backstep throws nothing at its callers.
template <class T = void, class E = Error>
class [[nodiscard]] Expected {
 public:
  Expected(T value) : value_(std::move(value)) {}
  Expected(E error) : error_(std::move(error)) {}

  explicit operator bool() const { return value_.has_value(); }
  T& operator*() & { return *operator->(); }
  const T& operator*() const& { return *operator->(); }
  T&& operator*() && { return std::move(*operator->()); }
  T* operator->() {
    assert(value_);
    return &*value_;
  }
  const T* operator->() const {
    assert(value_);
    return &*value_;
  }

  /// Meaningful only when there is no value.
  [[nodiscard]] const E& error() const { return error_; }

 private:
  std::optional<T> value_;
  E error_;
};

/// Success, or the reason for failure.
template <class E>
class [[nodiscard]] Expected<void, E> {
 public:
  Expected() = default;
  Expected(E error) : error_(std::move(error)) {}

  explicit operator bool() const { return !error_; }

  /// Only after a failure.
  [[nodiscard]] const E& error() const {
    assert(error_);
    return *error_;
  }

 private:
  std::optional<E> error_;
};

}  // namespace backstep
