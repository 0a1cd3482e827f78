#pragma once

#include <cstdint>
#include <string_view>

namespace backstep {

/// The longest start of `text` that is well-formed UTF-8 and holds no NUL.
constexpr std::string_view utf8_prefix(std::string_view text) {
  std::size_t at = 0;
  while (at < text.size()) {
    const auto lead = static_cast<std::uint8_t>(text[at]);
    if (lead == 0 || (lead >= 0x80 && lead < 0xc2) || lead > 0xf4) break;
    const std::size_t size = lead < 0x80 ? 1 : lead < 0xe0 ? 2 : lead < 0xf0 ? 3 : 4;

    // The second byte's range rules out overlong forms, surrogates and values past U+10FFFF.
    int low = lead == 0xe0 ? 0xa0 : lead == 0xf0 ? 0x90 : 0x80;
    int high = lead == 0xed ? 0x9f : lead == 0xf4 ? 0x8f : 0xbf;
    for (std::size_t i = at + 1; i < at + size; ++i, low = 0x80, high = 0xbf) {
      const int byte = i < text.size() ? static_cast<std::uint8_t>(text[i]) : 0;
      if (byte < low || byte > high) return text.substr(0, at);
    }
    at += size;
  }
  return text.substr(0, at);
}

}  // namespace backstep
