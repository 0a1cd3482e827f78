#pragma once

#include <compare>
#include <cstddef>
#include <string_view>

#include <backstep/containers/inline_vector.hpp>

namespace backstep {

/// Up to N bytes of text. What does not fit is cut off, never in the middle of a UTF-8 character.
template <std::size_t N>
class InlineString {
 public:
  constexpr InlineString() = default;

  /// From a literal. One that is too long does not compile.
  template <std::size_t size>
    requires(size <= N + 1)
  constexpr InlineString(const char (&literal)[size]) {
    append(literal);
  }

  /// From as much of `text` as fits.
  constexpr explicit InlineString(std::string_view text) { append(text); }

  [[nodiscard]] static constexpr std::size_t capacity() { return N; }
  [[nodiscard]] constexpr std::size_t size() const { return characters_.size(); }
  [[nodiscard]] constexpr bool empty() const { return characters_.empty(); }

  /// The text, which does not end in a null.
  [[nodiscard]] constexpr std::string_view view() const { return {characters_.data(), size()}; }
  constexpr operator std::string_view() const { return view(); }

  /// Adds as much of `text` as fits. False if some was cut off.
  constexpr bool append(std::string_view text) {
    std::size_t fitting = std::min(text.size(), N - size());
    while (fitting > 0 && fitting < text.size() && continues_character(text[fitting])) --fitting;
    for (const char character : text.substr(0, fitting)) characters_.push_back(character);
    return fitting == text.size();
  }

  /// Replaces the text with as much of `text` as fits. False if some was cut off.
  constexpr bool assign(std::string_view text) {
    clear();
    return append(text);
  }

  constexpr void clear() { characters_.clear(); }

  /// Compares bytes as unsigned, so the order is the same on every platform.
  constexpr bool operator==(std::string_view other) const { return view() == other; }
  constexpr auto operator<=>(std::string_view other) const { return view() <=> other; }
  template <std::size_t M>
  constexpr bool operator==(const InlineString<M>& other) const {
    return view() == other.view();
  }
  template <std::size_t M>
  constexpr auto operator<=>(const InlineString<M>& other) const {
    return view() <=> other.view();
  }

 private:
  friend detail::Codec<InlineString>;

  static constexpr bool continues_character(char byte) { return (byte & 0xc0) == 0x80; }

  InlineVector<char, N> characters_;
};

}  // namespace backstep
