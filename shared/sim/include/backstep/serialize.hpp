#pragma once

#include <cstddef>
#include <optional>

#include <backstep/detail/container_codecs.hpp>
#include <backstep/detail/struct_codec.hpp>
#include <backstep/detail/value_codecs.hpp>
#include <backstep/fields.hpp>
#include <backstep/schema.h>
#include <backstep/types.hpp>

/// The serialized form of a value is packed and portable: it has no padding and no unused slots,
/// and is the same on every machine. It is what gets hashed, sent and stored. See docs/state.md.

namespace backstep {

/// The most bytes that a T is serialized to.
template <class T>
inline constexpr std::size_t max_serialized_size = detail::packing_of<T>.max_size;

/// Whether every T is serialized to exactly max_serialized_size<T> bytes.
template <class T>
inline constexpr bool has_fixed_serialized_size = detail::packing_of<T>.fixed;

/// The bytes that this value is serialized to.
template <class T>
[[nodiscard]] std::size_t serialized_size(const T& value) {
  return detail::packed_size(value);
}

/// Writes `value` at the start of `out`, and returns its serialized size. If that is more than
/// `out` holds, nothing is written.
template <class T>
std::size_t serialize(const T& value, MutableBytes out) {
  if (out.size() < max_serialized_size<T>) {
    if (const std::size_t size = serialized_size(value); size > out.size()) return size;
  }
  return detail::pack(value, out.data()) - out.data();
}

/// The serialized form of `value`, in a new buffer.
template <class T>
[[nodiscard]] Buffer serialize(const T& value) {
  Buffer bytes(serialized_size(value));
  serialize(value, bytes);
  return bytes;
}

/// Loads `value` from untrusted bytes, after which it behaves exactly as the one that was
/// serialized. False unless the bytes are one whole T and no more, with every bool, size, variant
/// index and pool valid; `value` is then partly overwritten, but safe to use.
template <class T>
[[nodiscard]] bool deserialize(Bytes bytes, T& value) {
  return detail::unpack(bytes, value) && bytes.empty();
}

/// The same, for a value small enough to return: nothing unless the bytes are one whole T.
template <class T>
[[nodiscard]] std::optional<T> deserialize(Bytes bytes) {
  std::optional<T> value(std::in_place);
  if (!deserialize(bytes, *value)) value.reset();
  return value;
}

/// The description of T's serialized form.
template <class T>
[[nodiscard]] constexpr const BackstepType* type_of() {
  return &detail::Codec<T>::type;
}

}  // namespace backstep
