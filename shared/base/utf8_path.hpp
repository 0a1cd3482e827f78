#pragma once

#include <filesystem>
#include <string>
#include <string_view>

// Users' paths are UTF-8 everywhere, whatever code page Windows would read a plain string in.

namespace backstep {

inline std::filesystem::path utf8_path(std::string_view text) {
  return std::u8string(text.begin(), text.end());
}

inline std::string utf8_text(const std::filesystem::path& path) {
  const std::u8string text = path.u8string();
  return {text.begin(), text.end()};
}

}  // namespace backstep
