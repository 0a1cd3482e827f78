#pragma once

#include <span>

#include <poll.h>

#include <backstep/types.hpp>

#include "server/platform/clock.hpp"

namespace backstep {

/// A descriptor to wait for. Its `revents` are not zero once it is ready.
using Awaited = pollfd;

inline Awaited await_input(int descriptor, bool or_output = false) {
  return {descriptor, static_cast<short>(or_output ? POLLIN | POLLOUT : POLLIN)};
}

/// Returns when any is ready, or at `until`, or perhaps sooner.
inline void wait_for_any(std::span<Awaited> awaited, Instant until) {
  constexpr std::chrono::seconds second{1};
  const Instant now = steady_now();
  const Duration left = std::max(until, now) - now;
  const timespec timeout{left / second, (left % second).count()};
  ::ppoll(awaited.data(), awaited.size(), &timeout, nullptr);
}

}  // namespace backstep
