#pragma once

#include <optional>

#include "effects.hpp"
#include "field.hpp"

namespace arena::play {

/// Shows a player's last moments again in a corner of the field, while the match goes on.
class KillCam {
 public:
  /// What the live client has to keep.
  static constexpr std::chrono::seconds history{3};

  /// Call after each update of the live client, with the frame's length.
  void follow(Client& live, float seconds);
  void draw(const Camera& camera) const;

 private:
  std::optional<Client> replay_;
  Field field_;
  Effects effects_;
};

}  // namespace arena::play
