#pragma once

#include <concepts>
#include <cstdint>
#include <string>
#include <string_view>

#include <backstep/math/fixed.hpp>
#include <backstep/math/vector.hpp>

namespace backstep {

/// The standard byte-wise FNV-1a hash, for checksums that a game makes by hand. Values are taken as
/// little-endian bytes of their own width, so give it `std::int32_t` and the like, never `long` or
/// `std::size_t`, whose widths vary.
///
///     Fnv64{}.add(position).add(health).hex()
template <class Word>
class BasicFnv {
  static constexpr bool is_64 = sizeof(Word) == 8;

 public:
  template <std::integral T>
  constexpr BasicFnv& add(T integer) {
    constexpr auto prime = static_cast<Word>(is_64 ? 0x100'0000'01b3 : 0x100'0193);
    for (unsigned byte = 0; byte < sizeof(T); ++byte) {
      value_ ^= static_cast<std::uint8_t>(static_cast<std::uint64_t>(integer) >> 8 * byte);
      value_ *= prime;
    }
    return *this;
  }

  template <FixedPoint Number>
  constexpr BasicFnv& add(Number number) {
    return add(number.raw());
  }

  template <Components Vector>
  constexpr BasicFnv& add(const Vector& vector) {
    for (int i = 0; i < Vector::size; ++i) add(vector[i]);
    return *this;
  }

  /// The characters alone, without a length or a terminator.
  constexpr BasicFnv& add(std::string_view text) {
    for (const char character : text) add(character);
    return *this;
  }

  /// The hash of everything added so far.
  [[nodiscard]] constexpr Word value() const { return value_; }

  /// The same as 8 or 16 lower-case hexadecimal digits.
  [[nodiscard]] std::string hex() const {
    std::string text;
    for (int shift = sizeof(Word) * 8 - 4; shift >= 0; shift -= 4) {
      text += "0123456789abcdef"[value_ >> shift & 15];
    }
    return text;
  }

 private:
  Word value_ = static_cast<Word>(is_64 ? 0xcbf2'9ce4'8422'2325 : 0x811c'9dc5);
};

using Fnv32 = BasicFnv<std::uint32_t>;
using Fnv64 = BasicFnv<std::uint64_t>;

}  // namespace backstep
