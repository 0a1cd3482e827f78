#pragma once

#include <algorithm>
#include <cstring>
#include <type_traits>

namespace backstep {

/// Copies a C struct that only ever gains members at its end, and that its owner compiled when it
/// had `size` bytes. The members that it lacked then are zero.
template <class Struct>
Struct read_growing_struct(const Struct* given, std::size_t size) {
  static_assert(std::is_trivially_copyable_v<Struct>);
  Struct value{};
  std::memcpy(&value, given, std::min(size, sizeof value));
  return value;
}

}  // namespace backstep
