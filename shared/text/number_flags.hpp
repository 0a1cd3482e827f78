#pragma once

#include <charconv>
#include <cmath>
#include <cstdint>
#include <string>

#include <CLI/CLI.hpp>

namespace backstep {
namespace detail {

/// Rewrites a whole number as plain decimal. Returns what is wrong with it, if anything.
template <class Integer>
std::string normalize_integer(std::string& text) {
  const bool hex = text.starts_with("0x") || text.starts_with("0X");
  const char* const end = text.data() + text.size();
  Integer value = 0;
  const auto parsed = std::from_chars(text.data() + (hex ? 2 : 0), end, value, hex ? 16 : 10);
  if (parsed.ec == std::errc::result_out_of_range) return text + " does not fit in 64 bits";
  if (std::unsigned_integral<Integer> && text.starts_with('-')) return text + " is negative";
  if (parsed.ec != std::errc{} || parsed.ptr != end) return "'" + text + "' is not a whole number";
  text = std::to_string(value);
  return {};
}

inline std::string check_fraction(const std::string& text) {
  const char* const end = text.data() + text.size();
  double value = 0;
  const auto parsed = std::from_chars(text.data(), end, value);
  const bool sound = parsed.ec == std::errc{} && parsed.ptr == end && std::isfinite(value);
  return sound ? "" : "'" + text + "' is not a number";
}

}  // namespace detail

/// Makes the numeric options of a program and its commands take decimal, or hex after "0x", and
/// nothing else. Left alone, CLI11 reads "010" as 8, "" as 0, and "-1" or too many digits as the
/// largest value, and lets "nan" through any range. Call it once all the options are declared.
inline void read_numbers_as_written(CLI::App& app) {
  for (CLI::Option* const option : app.get_options()) {
    const std::string described = option->get_type_name();
    const std::string type = described.substr(0, described.find(':'));
    const auto read_with = [option](auto read) { option->transform(CLI::Validator(read, "")); };
    if (type == "UINT") read_with(detail::normalize_integer<std::uint64_t>);
    if (type == "INT") read_with(detail::normalize_integer<std::int64_t>);
    if (type == "FLOAT" || type == "NUMBER") read_with(detail::check_fraction);
  }
  for (CLI::App* const command : app.get_subcommands({})) read_numbers_as_written(*command);
}

}  // namespace backstep
