#pragma once

#include <algorithm>
#include <cstring>

#include <backstep/error.hpp>
#include <backstep/types.hpp>

#include "base/growing_struct.hpp"

// Structs that begin with their own size, which is that of the caller's version of the header.

namespace backstep::c {

inline Error null_argument() { return {ErrorCode::invalid_argument, "an argument is null"}; }

inline Expected<std::size_t> tagged_size(const void* tagged) {
  constexpr std::uint32_t least = 8;
  constexpr std::uint32_t most = 4096;
  if (tagged == nullptr) return null_argument();
  std::uint32_t size = 0;
  std::memcpy(&size, tagged, sizeof size);
  if (size >= least && size <= most && size % sizeof size == 0) return std::size_t{size};
  return Error{ErrorCode::invalid_argument, "a struct's `size` is " + std::to_string(size) +
                                                "; set it to the size of the struct in bytes"};
}

/// The members that an older caller lacks are zero. Those of a newer caller must be zero, as this
/// library could not do what they ask.
template <class Struct>
Expected<Struct> read_tagged(const Struct* given) {
  const Expected<std::size_t> size = tagged_size(given);
  if (!size) return size.error();
  const Bytes bytes(reinterpret_cast<const std::uint8_t*>(given), *size);
  const std::size_t known = std::min(*size, sizeof(Struct));
  if (std::ranges::any_of(bytes.subspan(known), [](std::uint8_t byte) { return byte != 0; })) {
    return Error{ErrorCode::incompatible,
                 "a struct sets a member that this library does not know; use a newer library"};
  }
  return read_growing_struct(given, *size);
}

/// Writes no more than the caller has room for, and zeros into what this library does not know.
template <class Struct>
Expected<> write_tagged(Struct value, Struct* out) {
  const Expected<std::size_t> size = tagged_size(out);
  if (!size) return size.error();
  value.size = static_cast<std::uint32_t>(*size);
  std::memset(out, 0, *size);
  std::memcpy(out, &value, std::min(*size, sizeof value));
  return {};
}

}  // namespace backstep::c
