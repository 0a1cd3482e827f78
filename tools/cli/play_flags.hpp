#pragma once

#include <string>
#include <vector>

#include <backstep/client/options.hpp>
#include <backstep/error.hpp>
#include <backstep/impairment.hpp>

#include "tools/bots/bot_inputs.hpp"
#include "tools/simulator/play_measures.hpp"

namespace backstep::cli {

/// What `bot` and `sim` both take.
struct PlayFlags {
  std::string game = "arena";
  std::string game_data = ClientOptions{}.data_folder;
  std::string match_options;
  std::vector<std::string> links;  ///< One for each player; the last serves the rest.
  std::vector<std::string> outages;
  InputStyle inputs = InputStyle::game;
  std::uint64_t seed = Scenario{}.seed;
  bool json = false;
};

inline constexpr const char* link_syntax =
    "good, typical, bad, awful, or any of rtt=MS,jitter=MS,loss=PERCENT,burst=PERCENT,"
    "duplicate=PERCENT,kbps=N,stall=MS,every=MS";

Duration from_seconds(double seconds);

/// The link of each of `count` players.
Expected<std::vector<Impairment>> parse_links(const std::vector<std::string>& texts,
                                              std::size_t count);

/// Reads "PLAYER:START:LENGTH", with the times in seconds.
Expected<std::vector<Outage>> parse_outages(const std::vector<std::string>& texts,
                                            std::size_t count, std::string_view what = "an outage");

/// Reads "PLAYER:START:LINK".
Expected<std::vector<LinkChange>> parse_link_changes(const std::vector<std::string>& texts,
                                                     std::size_t count);

}  // namespace backstep::cli
