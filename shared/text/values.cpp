#include "text/values.hpp"

#include <array>
#include <charconv>
#include <cinttypes>
#include <cstdio>

#include <nlohmann/json.hpp>
#include <sodium/utils.h>

namespace backstep {

std::string hash_text(std::uint64_t value) {
  std::array<char, 17> digits{};
  std::snprintf(digits.data(), digits.size(), "%016" PRIx64, value);
  return digits.data();
}

std::string player_text(PlayerId player) { return std::to_string(std::uint64_t(player)); }

std::optional<std::uint64_t> parse_number(std::string_view text, int base) {
  std::uint64_t value = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), value, base);
  return error == std::errc{} && end == text.end() ? std::optional(value) : std::nullopt;
}

std::string printable(std::string_view text) {
  using nlohmann::json;
  const std::string quoted = json(text).dump(-1, ' ', true, json::error_handler_t::replace);
  return quoted.substr(1, quoted.size() - 2);
}

std::string base64_text(Bytes bytes) {
  std::string text(sodium_base64_encoded_len(bytes.size(), sodium_base64_VARIANT_ORIGINAL), '\0');
  sodium_bin2base64(text.data(), text.size(), bytes.data(), bytes.size(),
                    sodium_base64_VARIANT_ORIGINAL);
  text.pop_back();
  return text;
}

std::optional<Buffer> parse_base64(std::string_view text) {
  Buffer bytes(text.size() + 1);
  std::size_t size = 0;
  if (sodium_base642bin(bytes.data(), bytes.size(), text.begin(), text.size(), "\r\n", &size,
                        nullptr, sodium_base64_VARIANT_ORIGINAL) != 0) {
    return std::nullopt;
  }
  bytes.resize(size);
  return bytes;
}

Expected<Address> parse_address(const std::string& text, std::string_view what) {
  if (const std::optional<Address> address = Address::parse(text)) return *address;
  return Error{ErrorCode::invalid_argument,
               std::string(what) + " \"" + text +
                   "\" is not an IP address and a port, like 192.0.2.1:7777 or [::1]:7777"};
}

}  // namespace backstep
