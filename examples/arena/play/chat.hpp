#pragma once

#include <array>
#include <deque>
#include <string>

#include <SDL.h>

#include "look.hpp"

namespace arena::play {

/// The room's messages, as lines of text over the field, and the box in which to type one.
class Chat {
 public:
  /// Call after each update, with the frame's length.
  void follow(const Client& client, float seconds);
  /// Adds a line that nobody has sent.
  void announce(std::string text) { add("", color::dim, std::move(text)); }

  /// T opens the box. Enter sends what it holds, and Escape drops that.
  void take(const SDL_Event& event, Client& client);
  /// Whether the keyboard belongs to the box.
  [[nodiscard]] bool is_open() const { return is_open_; }

  void draw(const Camera& camera);

 private:
  struct Line {
    std::string sender;
    ImU32 tint = 0;
    std::string text;
    float age = 0;
  };

  void add(std::string sender, ImU32 tint, std::string text);
  void draw_box(Point at);

  std::deque<Line> lines_;
  bool is_open_ = false;
  std::array<char, 120> draft_{};
};

}  // namespace arena::play
