#include "controls.hpp"

namespace arena::play {
namespace {

constexpr float dead_zone = 0.2F;

/// `tilt` is 1 long at the stick's edge, and anything longer counts as that.
Stick stick_of(Point tilt) {
  const Point pushed = tilt * (Stick::reach / std::max(tilt.length(), 1.0F));
  return {static_cast<std::int8_t>(std::lround(pushed.x)),
          static_cast<std::int8_t>(std::lround(pushed.y))};
}

bool dashes(const SDL_Event& event) {
  if (event.type == SDL_KEYDOWN) {
    return event.key.repeat == 0 && event.key.keysym.scancode == SDL_SCANCODE_SPACE;
  }
  return event.type == SDL_MOUSEBUTTONDOWN && event.button.button == SDL_BUTTON_RIGHT;
}

}  // namespace

void Controls::take(const SDL_Event& event) {
  dashed_ |= dashes(event);
  clicked_ |= event.type == SDL_MOUSEBUTTONDOWN && event.button.button == SDL_BUTTON_LEFT;
  mouse_aims_ |= event.type == SDL_MOUSEMOTION || clicked_;

  if (event.type == SDL_CONTROLLERDEVICEADDED) {
    if (SDL_GameController* const device = SDL_GameControllerOpen(event.cdevice.which)) {
      gamepads_.push_back({{device, SDL_GameControllerClose}});
    }
  } else if (event.type == SDL_CONTROLLERDEVICEREMOVED) {
    std::erase_if(gamepads_, [](const Gamepad& gamepad) {
      return SDL_GameControllerGetAttached(gamepad.device.get()) == SDL_FALSE;
    });
  } else if (event.type == SDL_CONTROLLERBUTTONDOWN) {
    const bool dash = event.cbutton.button == SDL_CONTROLLER_BUTTON_A ||
                      event.cbutton.button == SDL_CONTROLLER_BUTTON_LEFTSHOULDER;
    const SDL_GameController* const device = SDL_GameControllerFromInstanceID(event.cbutton.which);
    for (Gamepad& gamepad : gamepads_) gamepad.dashed |= dash && gamepad.device.get() == device;
  }
}

Arena::Input Controls::read(std::size_t player, std::size_t players, Point fighter) {
  Arena::Input input = player == 0 ? read_desk(fighter) : Arena::Input{};
  const Arena::Input desk = input;
  for (std::size_t i = 0; i < gamepads_.size(); ++i) {
    if ((i + 1) % players == player) add_gamepad(gamepads_[i], input);
  }
  if (player == 0 && (input.aim != desk.aim || input.move != desk.move)) mouse_aims_ = false;
  return input;
}

Arena::Input Controls::read_desk(Point fighter) {
  const ImGuiIO& io = ImGui::GetIO();
  const Uint8* const keys = SDL_GetKeyboardState(nullptr);
  const auto down = [keys](SDL_Scancode letter, SDL_Scancode arrow) {
    return keys[letter] != 0 || keys[arrow] != 0 ? 1.0F : 0.0F;
  };
  const Point move{
      down(SDL_SCANCODE_D, SDL_SCANCODE_RIGHT) - down(SDL_SCANCODE_A, SDL_SCANCODE_LEFT),
      down(SDL_SCANCODE_S, SDL_SCANCODE_DOWN) - down(SDL_SCANCODE_W, SDL_SCANCODE_UP)};
  const bool aims = mouse_aims_ && !io.WantCaptureMouse && ImGui::IsMousePosValid();
  const bool clicked = std::exchange(clicked_, false);
  return {.move = stick_of(move),
          .aim = aims ? stick_of(Point::of(io.MousePos) - fighter) : Stick{},
          .fire = aims && (clicked || io.MouseDown[ImGuiMouseButton_Left]),
          .dash = std::exchange(dashed_, false)};
}

void Controls::add_gamepad(Gamepad& gamepad, Arena::Input& input) {
  SDL_GameController* const device = gamepad.device.get();
  const auto axis = [device](SDL_GameControllerAxis which) {
    return static_cast<float>(SDL_GameControllerGetAxis(device, which)) / SDL_JOYSTICK_AXIS_MAX;
  };
  const Point move{axis(SDL_CONTROLLER_AXIS_LEFTX), axis(SDL_CONTROLLER_AXIS_LEFTY)};
  const Point aim{axis(SDL_CONTROLLER_AXIS_RIGHTX), axis(SDL_CONTROLLER_AXIS_RIGHTY)};
  if (move.length() > dead_zone) input.move = stick_of(move);
  if (aim.length() > dead_zone) input.aim = stick_of(aim);
  input.fire |= axis(SDL_CONTROLLER_AXIS_TRIGGERRIGHT) > dead_zone ||
                SDL_GameControllerGetButton(device, SDL_CONTROLLER_BUTTON_RIGHTSHOULDER) != 0;
  if (std::exchange(gamepad.dashed, false)) input.dash = true;
}

}  // namespace arena::play
