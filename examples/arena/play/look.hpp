#pragma once

// What all the drawing shares: points, colours, text and the camera. Floats begin here.

#include <algorithm>
#include <array>
#include <cmath>
#include <string_view>

#include <imgui.h>

#include <backstep/client.hpp>

#include "arena/arena.hpp"

namespace arena::play {

using Client = backstep::Client<Arena>;

struct Point {
  float x = 0;
  float y = 0;

  static Point of(Vec vector) { return {vector.x.to_float(), vector.y.to_float()}; }
  static Point of(ImVec2 vector) { return {vector.x, vector.y}; }
  static Point at_angle(float angle) { return {std::cos(angle), std::sin(angle)}; }
  operator ImVec2() const { return {x, y}; }

  friend Point operator+(Point a, Point b) { return {a.x + b.x, a.y + b.y}; }
  friend Point operator-(Point a, Point b) { return {a.x - b.x, a.y - b.y}; }
  friend Point operator*(Point a, float factor) { return {a.x * factor, a.y * factor}; }
  [[nodiscard]] float length() const { return std::hypot(x, y); }
  [[nodiscard]] float angle() const { return std::atan2(y, x); }
};

inline Point mix(Point from, Point to, float share) { return from + (to - from) * share; }

namespace color {

inline constexpr ImU32 panel = IM_COL32(17, 21, 33, 255);
inline constexpr ImU32 ground = IM_COL32(15, 19, 31, 255);
inline constexpr ImU32 grid = IM_COL32(24, 30, 47, 255);
inline constexpr ImU32 wall = IM_COL32(36, 45, 70, 255);
inline constexpr ImU32 edge = IM_COL32(66, 82, 124, 255);
inline constexpr ImU32 text = IM_COL32(226, 232, 245, 255);
inline constexpr ImU32 dim = IM_COL32(134, 147, 177, 255);
inline constexpr ImU32 accent = IM_COL32(76, 201, 240, 255);
inline constexpr ImU32 good = IM_COL32(104, 226, 150, 255);
inline constexpr ImU32 warning = IM_COL32(255, 196, 87, 255);
inline constexpr ImU32 bad = IM_COL32(255, 101, 122, 255);

/// Steps of the golden ratio keep neighbouring seats' hues far apart.
inline ImU32 of(Seat seat) {
  return ImColor::HSV(std::fmod(0.54F + 0.618034F * static_cast<float>(seat.index), 1.0F), 0.62F,
                      1);
}

}  // namespace color

inline ImU32 faded(ImU32 color, float opacity) {
  const auto alpha = static_cast<ImU32>(std::clamp(opacity, 0.0F, 1.0F) * 255);
  return (color & ~IM_COL32_A_MASK) | alpha << IM_COL32_A_SHIFT;
}

enum class Font : std::uint8_t { normal, small, large };
inline constexpr std::array font_sizes{15.0F, 13.0F, 28.0F};

/// What lies behind all of ImGui's windows.
inline ImDrawList& canvas() { return *ImGui::GetBackgroundDrawList(); }

/// Writes with the top at `where`. `align` is 0 for left, 0.5 for centred and 1 for right. Returns
/// the width.
inline float write(Point where, std::string_view text, ImU32 color, float align = 0,
                   Font size = Font::normal) {
  ImFont* const font = ImGui::GetIO().Fonts->Fonts[static_cast<int>(size)];
  const char* const begin = text.data();  // NOLINT(bugprone-suspicious-stringview-data-usage)
  const char* const end = begin + text.size();
  const float width = font->CalcTextSizeA(font->FontSize, FLT_MAX, 0, begin, end).x;
  canvas().AddText(font, font->FontSize, {std::round(where.x - width * align), std::round(where.y)},
                   color, begin, end);
  return width;
}

/// From the level's units to pixels.
struct Camera {
  Point center;
  float scale = 1;

  /// Shows all the ground, as large as fits between two corners.
  static Camera fitting(Point low, Point high) {
    const Point size = Point::of(level::ground.high - level::ground.low);
    return {mix(low, high, 0.5F), std::min((high.x - low.x) / size.x, (high.y - low.y) / size.y)};
  }

  Point operator()(Point place) const { return center + place * scale; }
  Point operator()(Vec place) const { return (*this)(Point::of(place)); }
  [[nodiscard]] Point low() const { return (*this)(level::ground.low); }
  [[nodiscard]] Point high() const { return (*this)(level::ground.high); }
};

inline bool is_local(const Client& client, Seat seat) {
  return std::ranges::count(client.seats(), seat) > 0;
}

inline const char* name_of(Weapon weapon) {
  constexpr std::array names{"Blaster", "Scatter", "Repeater", "Rail"};
  return names[std::size_t(weapon) % names.size()];  // A corrupted state may hold any number.
}

}  // namespace arena::play
