#include "tools/cli/play_flags.hpp"

#include <algorithm>
#include <charconv>
#include <sstream>

namespace backstep::cli {
namespace {

std::vector<std::string> split(const std::string& text, char separator) {
  std::vector<std::string> parts;
  std::istringstream stream(text);
  for (std::string part; std::getline(stream >> std::ws, part, separator);) parts.push_back(part);
  return parts;
}

std::optional<double> parse_number(const std::string& text, double most) {
  double number = 0;
  const char* const end = text.data() + text.size();
  const auto parsed = std::from_chars(text.data(), end, number);
  if (parsed.ec == std::errc{} && parsed.ptr == end && number >= 0 && number <= most) return number;
  return std::nullopt;
}

Duration from_seconds(double seconds) { return Duration{std::llround(seconds * 1e9)}; }

Expected<Impairment> parse_link(const std::string& text) {
  if (const std::optional<Impairment> named = links::named(text)) return *named;
  double rtt = 0;
  double jitter = 0;
  double loss = 0;
  double burst = 0;
  double duplicate = 0;
  double kbps = 0;
  struct Setting {
    std::string_view name;
    double* value;
    double most;
  };
  const Setting settings[] = {{"rtt", &rtt, 10'000},          {"jitter", &jitter, 10'000},
                              {"loss", &loss, 100},           {"burst", &burst, 100},
                              {"duplicate", &duplicate, 100}, {"kbps", &kbps, 1e8}};
  for (const std::string& part : split(text, ',')) {
    const std::vector<std::string> halves = split(part, '=');
    const auto* setting = halves.size() == 2
                              ? std::ranges::find(settings, halves[0], &Setting::name)
                              : std::end(settings);
    const auto number =
        setting != std::end(settings) ? parse_number(halves[1], setting->most) : std::nullopt;
    if (!number) {
      return Error{ErrorCode::invalid_argument,
                   "'" + part + "' is no part of a link: give " + link_syntax};
    }
    *setting->value = *number;
  }
  Impairment link =
      Impairment::of_round_trip(from_seconds(rtt / 1000), from_seconds(jitter / 1000), loss / 100);
  link.burst_loss = burst / 100;
  link.duplication = duplicate / 100;
  link.bits_per_second = std::llround(kbps * 1000);
  return link;
}

}  // namespace

Expected<std::vector<Impairment>> parse_links(const std::vector<std::string>& texts,
                                              std::size_t count) {
  if (texts.size() > count)
    return Error{ErrorCode::invalid_argument, "there are more links than players"};
  std::vector<Impairment> parsed;
  for (const std::string& text : texts) {
    const Expected<Impairment> link = parse_link(text);
    if (!link) return link.error();
    parsed.push_back(*link);
  }
  parsed.resize(count, parsed.empty() ? Impairment{} : parsed.back());
  return parsed;
}

Expected<std::vector<Outage>> parse_outages(const std::vector<std::string>& texts,
                                            std::size_t count) {
  constexpr double most_seconds = 1e6;
  std::vector<Outage> outages;
  for (const std::string& text : texts) {
    std::vector<std::string> parts = split(text, ':');
    if (parts.size() != 3) parts.assign(3, "");
    const auto player = parse_number(parts[0], static_cast<double>(count - 1));
    const auto start = parse_number(parts[1], most_seconds);
    const auto length = parse_number(parts[2], most_seconds);
    if (!player || !start || !length) {
      return Error{ErrorCode::invalid_argument,
                   "'" + text +
                       "' is not an outage: give PLAYER:START:LENGTH, with a player from 0 to " +
                       std::to_string(count - 1) + " and the times in seconds"};
    }
    outages.push_back(
        {static_cast<std::size_t>(*player), from_seconds(*start), from_seconds(*length)});
  }
  return outages;
}

}  // namespace backstep::cli
