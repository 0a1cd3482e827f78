#include "tools/cli/play_flags.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <sstream>

namespace backstep::cli {
namespace {

std::vector<std::string> split(const std::string& text, char separator) {
  std::vector<std::string> parts;
  std::istringstream stream(text);
  for (std::string part; std::getline(stream >> std::ws, part, separator);) {
    parts.push_back(part.erase(part.find_last_not_of(" \t") + 1));
  }
  return parts;
}

std::optional<double> parse_number(const std::string& text, std::int64_t most) {
  double number = 0;
  const char* const end = text.data() + text.size();
  const auto parsed = std::from_chars(text.data(), end, number);
  const bool in_range = number >= 0 && number <= static_cast<double>(most);
  if (parsed.ec == std::errc{} && parsed.ptr == end && in_range) return number;
  return std::nullopt;
}

Expected<Impairment> parse_link(const std::string& text) {
  if (const std::optional<Impairment> named = links::named(text)) return *named;
  double rtt = 0;
  double jitter = 0;
  double loss = 0;
  double burst = 0;
  double duplicate = 0;
  double kbps = 0;
  double stall = 0;
  double every = 2000;
  struct Setting {
    std::string_view name;
    double* value;
    std::int64_t most;
  };
  const Setting settings[] = {{"rtt", &rtt, 10'000},          {"jitter", &jitter, 10'000},
                              {"loss", &loss, 100},           {"burst", &burst, 100},
                              {"duplicate", &duplicate, 100}, {"kbps", &kbps, 100'000'000},
                              {"stall", &stall, 60'000},      {"every", &every, 3'600'000}};
  std::vector<std::string> parts = split(text, ',');
  if (parts.empty()) parts.push_back(text);
  for (const std::string& part : parts) {
    const std::vector<std::string> halves = split(part, '=');
    const auto* setting = halves.size() == 2
                              ? std::ranges::find(settings, halves[0], &Setting::name)
                              : std::end(settings);
    if (links::named(part)) {
      return Error{ErrorCode::invalid_argument,
                   "the name '" + part +
                       "' cannot be combined with settings: give its rtt, jitter and loss"};
    }
    if (setting == std::end(settings)) {
      return Error{ErrorCode::invalid_argument,
                   "'" + part + "' is no part of a link: give " + link_syntax};
    }
    const std::optional<double> number = parse_number(halves[1], setting->most);
    if (!number) {
      return Error{ErrorCode::invalid_argument, "a link's " + halves[0] + " is '" + halves[1] +
                                                    "', but must be a plain number from 0 to " +
                                                    std::to_string(setting->most)};
    }
    *setting->value = *number;
  }
  if (stall > 0 && stall >= every)
    return Error{ErrorCode::invalid_argument, "a link's stall must be shorter than its `every`"};
  Impairment link =
      Impairment::of_round_trip(from_seconds(rtt / 1000), from_seconds(jitter / 1000), loss / 100);
  link.burst_loss = burst / 100;
  link.duplication = duplicate / 100;
  link.bits_per_second = std::llround(kbps * 1000);
  link.stall_interval = from_seconds(stall > 0 ? every / 1000 : 0);
  link.stall_length = from_seconds(stall / 1000);
  return link;
}

constexpr std::int64_t most_seconds = 1'000'000;

/// "PLAYER:START:REST"
struct Timed {
  std::size_t player = 0;
  Duration start{};
  std::string rest;
};

std::optional<Timed> parse_timed(const std::string& text, std::size_t count) {
  const std::vector<std::string> parts = split(text, ':');
  if (parts.size() != 3) return std::nullopt;
  const auto player = parse_number(parts[0], static_cast<std::int64_t>(count) - 1);
  const auto start = parse_number(parts[1], most_seconds);
  if (!player || *player != std::floor(*player) || !start) return std::nullopt;
  return Timed{static_cast<std::size_t>(*player), from_seconds(*start), parts[2]};
}

Error bad_timed(const std::string& text, std::string_view what, const char* rest,
                std::size_t count) {
  return {ErrorCode::invalid_argument, "'" + text + "' is not " + std::string(what) +
                                           ": give PLAYER:START:" + rest +
                                           ", with a player from 0 to " +
                                           std::to_string(count - 1) + " and the times in seconds"};
}

}  // namespace

Duration from_seconds(double seconds) { return Duration{std::llround(seconds * 1e9)}; }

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
                                            std::size_t count, std::string_view what) {
  std::vector<Outage> outages;
  for (const std::string& text : texts) {
    const std::optional<Timed> timed = parse_timed(text, count);
    const auto length = timed ? parse_number(timed->rest, most_seconds) : std::nullopt;
    if (!length) return bad_timed(text, what, "LENGTH", count);
    outages.push_back({timed->player, timed->start, from_seconds(*length)});
  }
  return outages;
}

Expected<std::vector<LinkChange>> parse_link_changes(const std::vector<std::string>& texts,
                                                     std::size_t count) {
  std::vector<LinkChange> changes;
  for (const std::string& text : texts) {
    const std::optional<Timed> timed = parse_timed(text, count);
    if (!timed) return bad_timed(text, "a change of link", "LINK", count);
    const Expected<Impairment> link = parse_link(timed->rest);
    if (!link) return link.error();
    changes.push_back({timed->player, timed->start, *link});
  }
  return changes;
}

}  // namespace backstep::cli
