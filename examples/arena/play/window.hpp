#pragma once

#include <chrono>
#include <functional>
#include <memory>

#include <SDL.h>

#include <backstep/error.hpp>

namespace arena::play {

/// SDL and Dear ImGui: a window, its events, and the pace of its frames.
class Window {
 public:
  static backstep::Expected<std::unique_ptr<Window>> open();
  Window() = default;
  Window(const Window&) = delete;
  Window& operator=(const Window&) = delete;
  ~Window();

  /// Hands over each waiting event, and begins to draw. False once the window has been closed.
  bool begin_frame(const std::function<void(const SDL_Event&)>& take);
  /// Shows what was drawn, and waits so as to stay within `frames_per_second`.
  void end_frame(int frames_per_second);

 private:
  SDL_Window* window_ = nullptr;
  SDL_Renderer* renderer_ = nullptr;
  std::chrono::steady_clock::time_point frame_due_;
};

}  // namespace arena::play
