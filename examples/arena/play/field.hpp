#pragma once

#include "look.hpp"

namespace arena::play {

/// Draws the level and all that the state holds, between two ticks and with corrections eased.
class Field {
 public:
  /// Call after each update, with the frame's length.
  void follow(const Client& client, float seconds, bool ease);
  void draw(const Client& client, const Camera& camera) const;

  /// Where a seat's fighter is drawn, in the level's units.
  [[nodiscard]] Point place_of(const Client& client, Seat seat) const;

 private:
  void draw_fighter(const Client& client, const Camera& camera, Seat seat) const;

  std::array<backstep::Easing<Point>, max_players> easings_;
};

}  // namespace arena::play
