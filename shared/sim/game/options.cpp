#include <algorithm>
#include <charconv>
#include <memory>

#include <backstep/game/options.hpp>

namespace backstep {
namespace {

std::string_view trim(std::string_view text) {
  constexpr std::string_view space = " \t\r\n";
  text.remove_prefix(std::min(text.find_first_not_of(space), text.size()));
  return text.substr(0, text.find_last_not_of(space) + 1);
}

/// Removes and returns what precedes the first `separator`, or everything.
std::string_view take_until(std::string_view& text, char separator) {
  const std::string_view taken = text.substr(0, text.find(separator));
  text.remove_prefix(std::min(taken.size() + 1, text.size()));
  return taken;
}

}  // namespace

std::optional<std::string_view> Options::find(std::string_view key) const {
  std::optional<std::string_view> value;
  for (std::string_view rest = text_; !rest.empty();) {
    std::string_view option = take_until(rest, ',');
    if (trim(take_until(option, '=')) == key) value = trim(option);
  }
  return value;
}

Expected<std::int64_t> Options::integer(std::string_view key, std::int64_t fallback,
                                        std::int64_t least, std::int64_t most) const {
  const std::optional<std::string_view> text = find(key);
  if (!text) return fallback;
  std::int64_t value = 0;
  const char* const end = std::to_address(text->end());
  const auto parsed = std::from_chars(std::to_address(text->begin()), end, value);
  if (parsed.ec == std::errc{} && parsed.ptr == end && value >= least && value <= most)
    return value;
  return Error{ErrorCode::invalid_argument,
               "the option " + std::string(key) + " is '" + std::string(*text) +
                   "', but must be a whole number from " + std::to_string(least) + " to " +
                   std::to_string(most)};
}

}  // namespace backstep
