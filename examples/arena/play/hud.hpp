#pragma once

#include "look.hpp"

namespace arena::play {

/// The room that draw_hud() needs above the field, and below it.
inline constexpr float hud_height = 56;

/// The clock, the scores, the first player's gauges, and whatever keeps the match from running.
void draw_hud(const Client& client, const Camera& camera);

/// The controls of a replay, in place of the gauges.
void draw_scrub_bar(backstep::Playback& playback, backstep::Tick shown, const Camera& camera);

}  // namespace arena::play
