#pragma once

// Finding overflow. With BACKSTEP_CHECKED_MATH defined, the first saturation on each thread is
// printed to standard error with the file and line of its caller. Results stay the same, so a
// checked build can play against any other.

#include <cstdint>
#include <type_traits>

#ifdef BACKSTEP_CHECKED_MATH
#include <cstdio>
#include <source_location>
#endif

namespace backstep {

#ifdef BACKSTEP_CHECKED_MATH
inline namespace checked {

/// Where a function was called from. Always left to its default.
struct CallSite {
  std::source_location location;

  constexpr CallSite(std::source_location caller = std::source_location::current())
      : location(caller) {}
};

/// The results on one thread that did not fit.
struct Saturations {
  std::uint64_t count = 0;
  std::source_location first;
};

/// Assign `{}` to have the next saturation reported again.
inline thread_local Saturations saturations;

}  // namespace checked
#else
/// Where a function was called from, in a checked build. Always left to its default.
struct CallSite {};
#endif

namespace detail {

constexpr void note_saturation([[maybe_unused]] CallSite site) {
#ifdef BACKSTEP_CHECKED_MATH
  if (std::is_constant_evaluated() || saturations.count++ != 0) return;
  saturations.first = site.location;
  std::fprintf(stderr, "%s:%u: a fixed-point result did not fit, and saturated (in %s)\n",
               site.location.file_name(), static_cast<unsigned>(site.location.line()),
               site.location.function_name());
#endif
}

/// An argument of an operator. Operators cannot have default arguments, but this conversion can.
template <class T>
struct Operand {
  T value;
  CallSite site;

  constexpr Operand(T argument, CallSite caller = {}) : value(argument), site(caller) {}

  template <class Integer>
    requires std::is_integral_v<Integer> && std::is_convertible_v<Integer, T>
  constexpr Operand(Integer argument, CallSite caller = {})
      : value(argument, caller), site(caller) {}
};

}  // namespace detail
}  // namespace backstep
