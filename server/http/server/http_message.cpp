#include "server/http/server/http_message.hpp"

#include <algorithm>
#include <charconv>

#include <nlohmann/json.hpp>

namespace backstep {
namespace {

/// Removes and returns what comes before the first `separator`, which is dropped.
std::string_view take_until(std::string_view& text, char separator) {
  const std::string_view taken = text.substr(0, text.find(separator));
  text.remove_prefix(std::min(taken.size() + 1, text.size()));
  return taken;
}

std::string form_decoded(std::string_view text) {
  std::string spaced(text);
  std::ranges::replace(spaced, '+', ' ');
  return percent_decoded(spaced);
}

/// The byte that the text begins with, if it begins with an escape such as "%2F".
std::optional<char> leading_escape(std::string_view text) {
  if (text.size() < 3 || text.front() != '%') return std::nullopt;
  const char* const end = text.data() + 3;
  std::uint8_t byte = 0;
  if (std::from_chars(text.data() + 1, end, byte, 16).ptr != end) return std::nullopt;
  return static_cast<char>(byte);
}

char lower_case(char c) { return c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c; }

}  // namespace

std::string_view HttpHead::path() const {
  std::string_view rest = target;
  return take_until(rest, '?');
}

std::optional<std::string> HttpHead::parameter(std::string_view name) const {
  std::string_view query = target;
  take_until(query, '?');
  while (!query.empty()) {
    std::string_view pair = take_until(query, '&');
    if (form_decoded(take_until(pair, '=')) == name) return form_decoded(pair);
  }
  return std::nullopt;
}

std::optional<std::string> HttpHead::header(std::string_view name) const {
  for (const auto& [key, value] : headers) {
    if (equal_ignoring_case(key, name)) return value.substr(0, value.find_last_not_of(" \t") + 1);
  }
  return std::nullopt;
}

HttpResponse plain_failure(int status, const std::string& why) {
  return {.status = status, .body = nlohmann::json{{"error", why}}.dump() + '\n'};
}

std::string percent_decoded(std::string_view text) {
  std::string decoded;
  while (!text.empty()) {
    const std::optional<char> escaped = leading_escape(text);
    decoded += escaped.value_or(text.front());
    text.remove_prefix(escaped ? 3 : 1);
  }
  return decoded;
}

bool equal_ignoring_case(std::string_view a, std::string_view b) {
  return std::ranges::equal(a, b, {}, lower_case, lower_case);
}

}  // namespace backstep
