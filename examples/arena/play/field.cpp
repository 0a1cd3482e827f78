#include "field.hpp"

#include <numbers>

namespace arena::play {
namespace {

constexpr float full_turn = 2 * std::numbers::pi_v<float>;

/// Further than this is a respawn, not a misprediction.
constexpr float longest_glide = 8;

const Fighter* living(const Arena::State& state, std::size_t seat) {
  const std::optional<Fighter>& fighter = state.fighters[seat];
  return fighter && fighter->alive() ? &*fighter : nullptr;
}

void draw_glow(Point center, float radius, ImU32 color) {
  for (const float ring : {1.0F, 0.8F, 0.62F}) {
    canvas().AddCircleFilled(center, radius * ring, faded(color, 0.07F));
  }
}

/// A share of a circle, clockwise from the top.
void draw_gauge(Point center, float radius, float share, ImU32 color) {
  const float turn = std::clamp(share, 0.0F, 1.0F) * full_turn;
  canvas().PathArcTo(center, radius, -full_turn / 4, turn - full_turn / 4, 32);
  canvas().PathStroke(color, 0, 2);
}

void draw_ground(const Camera& camera) {
  const Point low = camera.low();
  const Point high = camera.high();
  canvas().AddRectFilled(low, high, color::ground, 8);
  for (Vec line = level::ground.low + Vec{2, 2}; line.x < level::ground.high.x; line += Vec{2, 2}) {
    const Point at{std::round(camera(line).x), std::round(camera(line).y)};
    canvas().AddRectFilled({at.x, low.y}, {at.x + 1, high.y}, color::grid);
    if (line.y >= level::ground.high.y) continue;
    canvas().AddRectFilled({low.x, at.y}, {high.x, at.y + 1}, color::grid);
  }
  canvas().AddRect(low, high, color::edge, 8, 0, 2);
}

void draw_cover(const Camera& camera) {
  const Point fall{3, 5};
  constexpr ImU32 shadow = IM_COL32(0, 0, 0, 90);
  for (const Box& wall : level::walls) {
    if (wall.low.x < level::ground.low.x || wall.high.x > level::ground.high.x) continue;
    canvas().AddRectFilled(camera(wall.low) + fall, camera(wall.high) + fall, shadow, 4);
    canvas().AddRectFilled(camera(wall.low), camera(wall.high), color::wall, 4);
    canvas().AddRect(camera(wall.low), camera(wall.high), color::edge, 4, 0, 1.5F);
  }
  for (const Circle& pillar : level::pillars) {
    const float radius = pillar.radius.to_float() * camera.scale;
    canvas().AddCircleFilled(camera(pillar.center) + fall, radius, shadow);
    canvas().AddCircleFilled(camera(pillar.center), radius, color::wall);
    canvas().AddCircle(camera(pillar.center), radius, color::edge, 0, 1.5F);
  }
}

void draw_pad(const Pad& pad, Point center, float radius) {
  if (!pad.item) {
    draw_gauge(center, radius, 1, color::wall);
    return draw_gauge(center, radius, 1 - static_cast<float>(pad.restock) / restock_ticks,
                      color::edge);
  }
  const ImU32 tint = pad.item->weapon ? color::warning : color::good;
  draw_glow(center, radius * (2 + 0.2F * static_cast<float>(std::sin(4 * ImGui::GetTime()))), tint);
  canvas().AddNgonFilled(center, radius, color::ground, 6);
  canvas().AddNgon(center, radius, tint, 6, 2);
  if (pad.item->weapon) {
    write(center + Point{0, radius + 2}, name_of(*pad.item->weapon), tint, 0.5F, Font::small);
    return canvas().AddNgonFilled(center, radius * 0.45F, tint, 4);
  }
  for (const Point arm : {Point{0.5F, 0.16F}, Point{0.16F, 0.5F}}) {
    canvas().AddRectFilled(center - arm * radius, center + arm * radius, tint);
  }
}

/// A shot flies straight, so where it was a moment ago needs no second state.
void draw_shot(const Shot& shot, const Camera& camera, float blend) {
  const Point velocity = Point::of(shot.velocity);
  const Point head = Point::of(shot.position) - velocity * (1 - blend);
  const ImU32 tint = color::of(shot.owner);
  canvas().AddLine(camera(head - velocity * 2), camera(head), faded(tint, 0.2F), 5);
  canvas().AddLine(camera(head - velocity), camera(head), tint, 2.5F);
  canvas().AddCircleFilled(camera(head), shot_radius.to_float() * camera.scale, color::text);
}

}  // namespace

void Field::follow(const Client& client, float seconds, bool ease) {
  const auto revision = client.revision();
  const Arena::State& current = client.current();
  for (std::size_t seat = 0; seat < max_players; ++seat) {
    backstep::Easing<Point>& easing = easings_[seat];
    if (revision && living(revision->before, seat) && living(revision->after, seat)) {
      easing.correct(Point::of(living(revision->before, seat)->position),
                     Point::of(living(revision->after, seat)->position));
    }
    easing.advance(std::chrono::duration<float>{seconds});
    if (!ease || !living(current, seat) || easing.apply({}).length() > longest_glide) easing.snap();
  }
}

Point Field::place_of(const Client& client, Seat seat) const {
  const Fighter* const now = living(client.current(), seat.index);
  if (now == nullptr) return {};
  const Fighter* const before = living(client.previous(), seat.index);
  const Point from = Point::of((before != nullptr ? before : now)->position);
  return easings_[seat.index].apply(mix(from, Point::of(now->position), client.blend()));
}

void Field::draw(const Client& client, const Camera& camera) const {
  draw_ground(camera);
  draw_cover(camera);
  if (!client.has_state()) return;
  const Arena::State& state = client.current();
  for (std::size_t i = 0; i < state.pads.size(); ++i) {
    draw_pad(state.pads[i], camera(level::pads[i]), pad_radius.to_float() * camera.scale);
  }
  canvas().PushClipRect(camera.low(), camera.high());
  for (const Shot& shot : state.shots) draw_shot(shot, camera, client.blend());
  canvas().PopClipRect();
  for (std::uint8_t seat = 0; seat < max_players; ++seat) {
    if (living(state, seat) != nullptr) draw_fighter(client, camera, Seat{seat});
  }
}

void Field::draw_fighter(const Client& client, const Camera& camera, Seat seat) const {
  const Fighter& fighter = *client.current().fighters[seat.index];
  const Point center = camera(place_of(client, seat));
  const float radius = fighter_radius.to_float() * camera.scale;
  const ImU32 tint = color::of(seat);
  const bool mine = is_local(client, seat);

  draw_glow(center, radius * (mine ? 3.2F : 2.2F), tint);
  for (int ghost = 1; fighter.dashing() && ghost <= 4; ++ghost) {
    const auto ticks_ago = static_cast<float>(ghost);
    canvas().AddCircleFilled(center - Point::of(fighter.velocity) * (ticks_ago * camera.scale),
                             radius, faded(tint, 0.35F / ticks_ago));
  }
  const Point facing = Point::of(fighter.facing) * radius;
  canvas().AddCircleFilled(center, radius, tint);
  canvas().AddCircleFilled(center, radius * 0.55F, color::ground);
  canvas().AddLine(center, center + facing * 1.6F, color::text, radius * 0.36F);
  canvas().AddCircleFilled(center, radius * 0.3F, color::text);
  draw_gauge(center, radius + 3.5F, static_cast<float>(fighter.health) / full_health,
             fighter.health * 3 > full_health ? faded(tint, 0.8F) : color::bad);
  if (fighter.timers.shield > 0) draw_gauge(center, radius + 8, 1, faded(color::text, 0.4F));
  write(center - Point{0, radius + (mine ? 25.0F : 21.0F)}, fighter.standing.name,
        mine ? color::text : faded(tint, 0.8F), 0.5F, mine ? Font::normal : Font::small);
}

}  // namespace arena::play
