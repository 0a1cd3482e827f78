#pragma once

#include <cstddef>

namespace backstep {

/// Starts to load some memory into the cache, where the compiler has a way to say so. A server
/// comes back to each player too seldom for anything of theirs to have stayed there.
inline void prefetch([[maybe_unused]] const void* begin, [[maybe_unused]] const void* end) {
#ifdef __GNUC__
  constexpr std::size_t line_size = 64;
  for (const char* at = static_cast<const char*>(begin); at < end; at += line_size) {
    __builtin_prefetch(at);
    asm volatile("");  // Or else GCC sees a function with no effect, and drops its calls.
  }
#endif
}

}  // namespace backstep
