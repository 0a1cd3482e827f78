#pragma once

// The one level, which fits a 16:9 screen. The origin is its middle.

#include <array>
#include <optional>

#include <backstep/geometry.hpp>
#include <backstep/math.hpp>

namespace arena {

using namespace backstep::literals;

/// Q16.16 is ample for a level of this size, and halves the state.
using Number = backstep::Fixed32;
using Vec = backstep::Vec2x32;
using Circle = backstep::Sphere<Vec>;
using Box = backstep::Box<Vec>;
using Contact = backstep::Hit<Vec>;

namespace level {

/// Where play takes place.
inline constexpr Box ground{{-32, -18}, {32, 18}};

inline constexpr auto walls = std::to_array<Box>({
    // Around the ground.
    {{-40, -26}, {40, -18}},
    {{-40, 18}, {40, 26}},
    {{-40, -18}, {-32, 18}},
    {{32, -18}, {40, 18}},
    // Cover.
    {{-4, -9}, {4, -7}},
    {{-4, 7}, {4, 9}},
    {{-24, -3}, {-22, 3}},
    {{22, -3}, {24, 3}},
    {{-24, -12}, {-17, -10}},
    {{17, -12}, {24, -10}},
    {{-24, 10}, {-17, 12}},
    {{17, 10}, {24, 12}},
});

inline constexpr auto pillars = std::to_array<Circle>({
    {{-12, 0}, 2},
    {{12, 0}, 2},
    {{-10, -12}, 1.25_fx32},
    {{10, -12}, 1.25_fx32},
    {{-10, 12}, 1.25_fx32},
    {{10, 12}, 1.25_fx32},
});

/// Where items appear.
inline constexpr auto pads =
    std::to_array<Vec>({{0, 0}, {0, -14}, {0, 14}, {-28, -14}, {28, -14}, {-28, 14}, {28, 14}});

/// The first wall or pillar that `body` touches as it moves by `translation`.
constexpr std::optional<Contact> first_contact(const Circle& body, Vec translation) {
  const Box path =
      bounds(backstep::Capsule<Vec>{body.center, body.center + translation, body.radius});
  std::optional<Contact> first;
  const auto consider = [&](const auto& obstacle) {
    if (!overlap(path, bounds(obstacle))) return;
    const std::optional<Contact> contact = sweep(body, translation, obstacle);
    if (contact && (!first || contact->fraction < first->fraction)) first = contact;
  };
  for (const Box& wall : walls) consider(wall);
  for (const Circle& pillar : pillars) consider(pillar);
  return first;
}

}  // namespace level
}  // namespace arena
