#pragma once

#include <memory>
#include <vector>

#include <SDL.h>

#include "look.hpp"

namespace arena::play {

/// The keyboard and mouse, which are the first player's, and the gamepads, which are dealt out
/// from the second player on. Someone who plays alone has them all.
class Controls {
 public:
  /// Notes gamepads that come and go, and taps too short to be down when a frame looks.
  void take(const SDL_Event& event);

  /// This frame's input for one of this machine's players, whose fighter is at pixel `fighter`.
  Arena::Input read(std::size_t player, std::size_t players, Point fighter);

 private:
  struct Gamepad {
    std::unique_ptr<SDL_GameController, decltype(&SDL_GameControllerClose)> device;
    bool dashed = false;
  };

  Arena::Input read_desk(Point fighter);
  static void add_gamepad(Gamepad& gamepad, Arena::Input& input);

  std::vector<Gamepad> gamepads_;
  bool clicked_ = false;
  bool dashed_ = false;
  bool mouse_aims_ = false;  ///< Until a gamepad is used, and again once the mouse is.
};

}  // namespace arena::play
