#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <type_traits>

#include <backstep/fields.hpp>
#include <backstep/schema.h>
#include <backstep/types.hpp>

namespace backstep::detail {

/// What is known of a type's packed form before seeing a value.
struct Packing {
  std::size_t max_size = 0;
  bool fixed = true;     ///< Every value takes max_size bytes.
  bool verbatim = true;  ///< The bytes in memory are the packed form.
  bool checked = false;  ///< Some bytes of the right length are not a value.
};

/// Names the reason that T cannot be a field.
template <class T>
constexpr bool refuse() {
  if constexpr (std::is_floating_point_v<T>) {
    static_assert(sizeof(T) == 0,
                  "a float or double cannot be a field, as its results differ between machines: "
                  "use backstep::Fixed or backstep::Fixed32");
  } else if constexpr (std::is_pointer_v<T> || std::is_member_pointer_v<T> || requires(T& pointer) {
                         typename T::element_type;
                         *pointer;
                       }) {
    static_assert(sizeof(T) == 0,
                  "a pointer cannot be a field, as addresses differ between machines: "
                  "use an index, or a backstep::Handle into a backstep::Pool");
  } else if constexpr (requires { typename T::allocator_type; }) {
    static_assert(sizeof(T) == 0,
                  "a heap container cannot be a field, as a state is copied byte by byte: use "
                  "std::array, backstep::InlineVector, backstep::InlineString or backstep::Pool");
  } else if constexpr (OwnsOrInheritsList<T>) {
    static_assert(sizeof(T) == 0,
                  "this struct inherits its base's BACKSTEP_FIELDS, which would leave its own "
                  "members out: make the base a member, and give the struct a list of its own");
  } else {
    static_assert(sizeof(T) == 0,
                  "this type cannot be a field: if it is your struct, list its members in "
                  "BACKSTEP_FIELDS(...); if not, docs/state.md has the types that can be");
  }
  return true;
}

/// Everything about one type's packed form. Each kind of field has a specialization with:
///
///     packing, type             a Packing and a BackstepType
///     size(value)               the packed size; needed only if that is not fixed
///     write(value, out)         returns the end of what it wrote; needed only if not verbatim
///     read(in, value)           consumes from `in`; needed only if the size is not fixed
///     read_fixed(bytes, value)  in its place for a fixed size, if checked or not verbatim
///
/// Call the functions through packed_size(), pack() and unpack(), which fill in what is missing.
template <class T>
struct Codec {
  static_assert(refuse<T>());
  static constexpr Packing packing{};
  static constexpr BackstepType type{};
};

template <class T>
inline constexpr Packing packing_of = Codec<T>::packing;

template <class T>
inline constexpr bool loads_verbatim = packing_of<T>.verbatim && !packing_of<T>.checked;

inline std::uint8_t* put_bytes(const void* source, std::size_t size, std::uint8_t* out) {
  if (size > 0) std::memcpy(out, source, size);
  return out + size;
}

template <class T>
std::size_t packed_size(const T& value) {
  if constexpr (packing_of<T>.fixed) {
    return packing_of<T>.max_size;
  } else {
    return Codec<T>::size(value);
  }
}

template <class T>
inline std::uint8_t* pack(const T& value, std::uint8_t* out) {
  if constexpr (packing_of<T>.verbatim) {
    return put_bytes(&value, sizeof(T), out);
  } else {
    return Codec<T>::write(value, out);
  }
}

/// For a type of a fixed size, all of whose bytes are known to be there.
template <class T>
inline bool unpack_fixed(const std::uint8_t* bytes, T& value) {
  if constexpr (loads_verbatim<T>) {
    std::memcpy(static_cast<void*>(&value), bytes, sizeof(T));
    return true;
  } else {
    return Codec<T>::read_fixed(bytes, value);
  }
}

/// Moves `in` past `size` bytes, and points `taken` at them. False if it has fewer.
inline bool take_bytes(Bytes& in, std::size_t size, const std::uint8_t*& taken) {
  if (in.size() < size) return false;
  taken = in.data();
  in = in.subspan(size);
  return true;
}

template <class T>
inline bool unpack(Bytes& in, T& value) {
  if constexpr (packing_of<T>.fixed) {
    const std::uint8_t* bytes = nullptr;
    return take_bytes(in, packing_of<T>.max_size, bytes) && unpack_fixed(bytes, value);
  } else {
    return Codec<T>::read(in, value);
  }
}

/// A type whose every bit pattern is a number.
template <class T, BackstepKind kind>
struct NumberCodec {
  static constexpr Packing packing{.max_size = sizeof(T)};
  static constexpr BackstepType type{.kind = kind, .size = sizeof(T)};
};

// A char is described as unsigned everywhere, and wchar_t differs in size.
template <class T>
  requires(std::is_integral_v<T> && sizeof(T) <= 8 && !std::is_same_v<T, wchar_t>)
struct Codec<T>
    : NumberCodec<T, std::is_signed_v<T> && !std::is_same_v<T, char> ? BACKSTEP_KIND_INT
                                                                     : BACKSTEP_KIND_UINT> {};

template <>
struct Codec<bool> {
  static constexpr Packing packing{.max_size = 1, .checked = true};
  static constexpr BackstepType type{.kind = BACKSTEP_KIND_BOOL, .size = 1};

  static bool read_fixed(const std::uint8_t* byte, bool& value) {
    if (*byte > 1) return false;
    value = *byte != 0;
    return true;
  }
};

template <class T>
  requires std::is_enum_v<T>
struct Codec<T> {
  using Declared = std::underlying_type_t<T>;
  // Compilers differ on the sign of an enum that names no underlying type.
  static constexpr bool names_its_type = requires { T{Declared{}}; };
  using Underlying = typename std::conditional_t<names_its_type, std::type_identity<Declared>,
                                                 std::make_signed<Declared>>::type;

  static constexpr Packing packing = packing_of<Underlying>;
  static constexpr BackstepType type = Codec<Underlying>::type;

  static bool read_fixed(const std::uint8_t* bytes, T& value) {
    Underlying number{};
    if (!unpack_fixed(bytes, number)) return false;
    value = static_cast<T>(number);
    return true;
  }
};

template <>
struct Codec<PlayerId> {
  static constexpr Packing packing = packing_of<std::uint64_t>;
  static constexpr BackstepType type{
      .kind = BACKSTEP_KIND_UINT, .size = sizeof(PlayerId), .count = BACKSTEP_PLAYER_ID_MARK};
};

}  // namespace backstep::detail
