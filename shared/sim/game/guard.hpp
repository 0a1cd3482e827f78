#pragma once

#include <cstring>
#include <exception>
#include <optional>
#include <string>

#include <backstep/error.hpp>
#include <backstep/game.h>

namespace backstep {

/// What to call the functions that look at inputs, where any of them may have run.
inline constexpr const char* input_functions = "check, predict or merge";

/// Calls into a game's own code, so that what it throws ends one match and not the process.
template <class Call>
Expected<> guarded(const char* function, Call&& call) {
  try {
    call();
    return {};
  } catch (const std::exception& thrown) {
    return Error{ErrorCode::game_failed,
                 std::string("the game's ") + function + " threw: " + thrown.what()};
  } catch (...) {
    return Error{ErrorCode::game_failed, std::string("the game's ") + function + " threw"};
  }
}

/// For calls that have nobody to return an error to. It keeps the first, to be looked at later.
class Guard {
 public:
  template <class Call>
  void run(const char* function, Call&& call) {
    if (auto called = guarded(function, call); !called && !failure_) failure_ = called.error();
  }

  [[nodiscard]] const std::optional<Error>& failure() const { return failure_; }

 private:
  std::optional<Error> failure_;
};

/// As guarded(), for a function that takes a BackstepFailure, and returns whether it succeeded.
template <class Call>
Expected<> guarded_fallible(const char* function, Call&& call) {
  BackstepFailure failure{};
  bool succeeded = false;
  if (auto called = guarded(function, [&] { succeeded = call(&failure); }); !called) return called;
  if (succeeded) return {};
  failure.message[sizeof failure.message - 1] = '\0';
  return Error{ErrorCode::game_failed,
               std::string("the game's ") + function + " failed: " + failure.message};
}

}  // namespace backstep
