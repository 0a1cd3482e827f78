#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <optional>
#include <span>
#include <utility>
#include <variant>

#include <backstep/containers/inline_string.hpp>
#include <backstep/containers/inline_vector.hpp>
#include <backstep/containers/pool.hpp>
#include <backstep/detail/codec.hpp>

namespace backstep::detail {

template <class T>
std::size_t packed_size_of_each(std::span<const T> values) {
  if constexpr (packing_of<T>.fixed) return values.size() * packing_of<T>.max_size;
  std::size_t size = 0;
  for (const T& value : values) size += packed_size(value);
  return size;
}

/// For a size that varies. Where a compiler knows that it is small, it turns memcpy into a string
/// instruction that takes several times as long as the call; memmove it leaves alone.
inline void move_bytes(void* destination, const void* source, std::size_t size) {
  if (size > 0) std::memmove(destination, source, size);
}

template <class T>
inline std::uint8_t* pack_each(std::span<const T> values, std::uint8_t* out) {
  if constexpr (packing_of<T>.verbatim) {
    move_bytes(out, values.data(), values.size_bytes());
    return out + values.size_bytes();
  } else {
    for (const T& value : values) out = pack(value, out);
    return out;
  }
}

/// Whether every byte is 0 or 1.
inline bool are_bools(Bytes bytes) {
  std::array<std::uint8_t, 32> seen{};
  for (; bytes.size() >= seen.size(); bytes = bytes.subspan(seen.size())) {
    for (std::size_t i = 0; i < seen.size(); ++i) seen[i] |= bytes[i];
  }
  std::uint8_t all = 0;
  for (const std::uint8_t byte : seen) all |= byte;
  for (const std::uint8_t byte : bytes) all |= byte;
  return all <= 1;
}

template <class T>
inline bool unpack_each_fixed(const std::uint8_t* bytes, std::span<T> values) {
  if constexpr (loads_verbatim<T> || std::is_same_v<T, bool>) {
    if (packing_of<T>.checked && !are_bools({bytes, values.size()})) return false;
    move_bytes(values.data(), bytes, values.size_bytes());
  } else {
    for (T& value : values) {
      if (!unpack_fixed(bytes, value)) return false;
      bytes += packing_of<T>.max_size;
    }
  }
  return true;
}

template <class T>
inline bool unpack_each(Bytes& in, std::span<T> values) {
  if constexpr (packing_of<T>.fixed) {
    const std::uint8_t* bytes = nullptr;
    return take_bytes(in, values.size() * packing_of<T>.max_size, bytes) &&
           unpack_each_fixed(bytes, values);
  } else {
    Bytes rest = in;  // A compiler would have to assume that each byte stored may change `in`.
    for (T& value : values) {
      if (!unpack(rest, value)) return false;
    }
    in = rest;
    return true;
  }
}

/// The packing of a length or index of `header_size` bytes, and what it announces.
constexpr Packing packing_with_header(std::size_t header_size, std::size_t max_contents_size) {
  return {header_size + max_contents_size, false, false, true};
}

template <class Array, class T, std::size_t N>
struct ArrayCodec {
  static constexpr Packing packing{
      .max_size = N * packing_of<T>.max_size,
      .fixed = packing_of<T>.fixed,
      .verbatim = packing_of<T>.verbatim && sizeof(Array) == N * sizeof(T),
      .checked = packing_of<T>.checked};
  static constexpr BackstepType type{
      .kind = BACKSTEP_KIND_ARRAY, .count = N, .element = &Codec<T>::type};

  static std::size_t size(const Array& array) { return packed_size_of_each<T>(array); }
  static std::uint8_t* write(const Array& array, std::uint8_t* out) {
    return pack_each<T>(array, out);
  }
  static bool read(Bytes& in, Array& array) { return unpack_each<T>(in, array); }
  static bool read_fixed(const std::uint8_t* bytes, Array& array) {
    return unpack_each_fixed<T>(bytes, array);
  }
};

template <class T, std::size_t N>
struct Codec<std::array<T, N>> : ArrayCodec<std::array<T, N>, T, N> {};

template <class T, std::size_t N>
struct Codec<T[N]> : ArrayCodec<T[N], T, N> {};

template <class T, std::size_t N>
struct Codec<InlineVector<T, N>> {
  using Vector = InlineVector<T, N>;
  using Count = CountFor<N>;

  static constexpr Packing packing = packing_with_header(sizeof(Count), N* packing_of<T>.max_size);
  static constexpr BackstepType type{
      .kind = BACKSTEP_KIND_VECTOR, .size = sizeof(Count), .count = N, .element = &Codec<T>::type};

  static std::size_t size(const Vector& vector) {
    return sizeof(Count) + packed_size_of_each<T>(vector);
  }
  static std::uint8_t* write(const Vector& vector, std::uint8_t* out) {
    return pack_each<T>(vector, pack(vector.size_, out));
  }
  static bool read(Bytes& in, Vector& vector) {
    Count count = 0;
    if (!unpack(in, count) || count > N) return false;
    vector.size_ = count;
    return unpack_each<T>(in, vector);
  }
};

template <std::size_t N>
struct Codec<InlineString<N>> {
  using String = InlineString<N>;

  static constexpr Packing packing = packing_of<InlineVector<char, N>>;
  static constexpr BackstepType type{
      .kind = BACKSTEP_KIND_STRING, .size = sizeof(CountFor<N>), .count = N};

  static std::size_t size(const String& text) { return packed_size(text.characters_); }
  static std::uint8_t* write(const String& text, std::uint8_t* out) {
    return pack(text.characters_, out);
  }
  static bool read(Bytes& in, String& text) { return unpack(in, text.characters_); }
};

template <class T>
struct Codec<std::optional<T>> {
  static constexpr Packing packing = packing_with_header(1, packing_of<T>.max_size);
  static constexpr BackstepType type{.kind = BACKSTEP_KIND_OPTIONAL, .element = &Codec<T>::type};

  static std::size_t size(const std::optional<T>& value) {
    return 1 + (value ? packed_size(*value) : 0);
  }
  static std::uint8_t* write(const std::optional<T>& value, std::uint8_t* out) {
    out = pack(value.has_value(), out);
    return value ? pack(*value, out) : out;
  }
  static bool read(Bytes& in, std::optional<T>& value) {
    bool present = false;
    value.reset();
    return unpack(in, present) && (!present || unpack(in, value.emplace()));
  }
};

template <class... Alternative>
struct Codec<std::variant<Alternative...>> {
  using Variant = std::variant<Alternative...>;
  static constexpr std::size_t count = sizeof...(Alternative);
  using Index = CountFor<count - 1>;

  static constexpr Packing packing =
      packing_with_header(sizeof(Index), std::max({packing_of<Alternative>.max_size...}));
  static constexpr BackstepField fields[]{{nullptr, &Codec<Alternative>::type}...};
  static constexpr BackstepType type{
      .kind = BACKSTEP_KIND_VARIANT, .size = sizeof(Index), .count = count, .fields = fields};

  static std::size_t size(const Variant& value) {
    return sizeof(Index) + std::visit([](const auto& held) { return packed_size(held); }, value);
  }
  static std::uint8_t* write(const Variant& value, std::uint8_t* out) {
    out = pack(static_cast<Index>(value.index()), out);
    return std::visit([out](const auto& held) { return pack(held, out); }, value);
  }
  static bool read(Bytes& in, Variant& value) {
    Index wanted = 0;
    return unpack(in, wanted) && [&]<std::size_t... index>(std::index_sequence<index...>) {
      return ((index == wanted && unpack(in, value.template emplace<index>())) || ...);
    }(std::make_index_sequence<count>{});
  }
};

/// A pool is a vector of the slots that have ever been used: each a generation, and maybe a value.
template <class T, std::size_t N>
struct Codec<Pool<T, N>> {
  using Count = CountFor<N>;
  static constexpr std::size_t slot_header_size = sizeof(std::uint32_t) + 1;

  static constexpr Packing packing =
      packing_with_header(sizeof(Count), (slot_header_size + packing_of<T>.max_size) * N);
  static constexpr BackstepField slot_fields[]{{"generation()", &Codec<std::uint32_t>::type},
                                               {nullptr, &Codec<std::optional<T>>::type}};
  static constexpr BackstepType slot = BACKSTEP_STRUCT(slot_fields);
  static constexpr BackstepType type = BACKSTEP_VECTOR(&slot, sizeof(Count), N);

  static std::size_t size(const Pool<T, N>& pool) {
    std::size_t size = sizeof(Count) + pool.generations_.size() * slot_header_size;
    for (const T& value : pool) size += packed_size(value);
    return size;
  }

  // Both go by whole words of the occupancy, kept in a local: a compiler has to assume that each
  // byte stored may have changed the pool, or the view of the input.
  static constexpr std::size_t word_bits = Pool<T, N>::word_bits;

  static std::uint8_t* write(const Pool<T, N>& pool, std::uint8_t* out) {
    const std::size_t count = pool.generations_.size();
    out = pack(static_cast<Count>(count), out);
    for (std::size_t index = 0; index < count;) {
      std::uint64_t word = pool.occupied_[index / word_bits];
      for (const std::size_t end = std::min(count, index + word_bits); index < end; ++index) {
        const bool occupied = (word & 1) != 0;
        word >>= 1;
        out = pack(occupied, pack(pool.generations_[index], out));
        if (occupied) out = pack(pool.values_[index], out);
      }
    }
    return out;
  }

  static bool read(Bytes& in, Pool<T, N>& pool) {
    pool.clear();
    Bytes rest = in;
    Count count = 0;
    if (!unpack(rest, count) || !pool.generations_.resize(count)) return false;
    for (std::size_t first = 0; first < count; first += word_bits) {
      std::uint64_t word = 0;
      for (std::size_t bit = 0; bit < std::min(word_bits, count - first); ++bit) {
        std::uint32_t generation = 0;
        bool occupied = false;
        if (!unpack(rest, generation) || generation == 0 || !unpack(rest, occupied)) return false;
        pool.generations_[first + bit] = generation;
        if (!occupied) continue;
        word |= Pool<T, N>::bit_of(bit);
        if (!unpack(rest, pool.values_[first + bit])) return false;
      }
      pool.occupied_[first / word_bits] = word;
      pool.size_ += static_cast<std::uint32_t>(std::popcount(word));
    }
    in = rest;
    return true;
  }
};

}  // namespace backstep::detail
