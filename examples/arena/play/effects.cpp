#include "effects.hpp"

namespace arena::play {
namespace {

constexpr std::size_t feed_lines = 3;
constexpr float feed_seconds = 5;
constexpr float golden_angle = 2.39996F;

Standing standing_of(const Arena::State& state, Seat seat) {
  const bool here = seat.index < max_players && state.fighters[seat.index];
  return here ? state.fighters[seat.index]->standing : Standing{seat, Name("?")};
}

}  // namespace

Effects::Burst Effects::burst_of(const Arena::Event& event) {
  if (const auto* fired = std::get_if<Fired>(&event)) {
    return {Point::of(fired->position), color::of(fired->seat), 1.2F, 0.12F, 0};
  }
  if (const auto* struck = std::get_if<Struck>(&event)) {
    return {Point::of(struck->position), color::of(struck->attacker), 1.8F, 0.35F, 7};
  }
  if (const auto* killed = std::get_if<Killed>(&event)) {
    return {Point::of(killed->position), color::of(killed->victim), 4.5F, 0.9F, 26};
  }
  const auto& picked = std::get<PickedUp>(event);
  return {Point::of(picked.position), picked.item.weapon ? color::warning : color::good, 2.4F,
          0.5F};
}

void Effects::follow(const Client& client, float seconds) {
  if (client.correction().snapshot_loaded) *this = {};
  for (Burst& burst : bursts_) burst.age += seconds;
  for (Kill& kill : feed_) kill.age += seconds;

  for (const auto& news : client.events()) {
    if (news.stage == backstep::EventStage::cancelled) {
      std::erase_if(bursts_, [&news](const Burst& burst) {
        return burst.type == news.event.index() && burst.key == news.key;
      });
    }
    if (news.stage != backstep::EventStage::fired) continue;
    Burst& burst = bursts_.emplace_back(burst_of(news.event));
    burst.type = news.event.index();
    burst.key = news.key;
    burst.age = static_cast<float>(news.age) / tick_rate;
    if (const auto* killed = std::get_if<Killed>(&news.event)) {
      feed_.push_back({standing_of(client.current(), killed->attacker),
                       standing_of(client.current(), killed->victim)});
    }
  }
  std::erase_if(bursts_, [](const Burst& burst) { return burst.age >= burst.lifetime; });
  while (feed_.size() > feed_lines || (!feed_.empty() && feed_.front().age > feed_seconds)) {
    feed_.pop_front();
  }
}

void Effects::draw(const Camera& camera) const {
  canvas().PushClipRect(camera.low(), camera.high());
  for (const Burst& burst : bursts_) {
    const float left = 1 - burst.age / burst.lifetime;
    const float radius = burst.reach * camera.scale * (1 - left * left * left);
    const Point center = camera(burst.place);
    canvas().AddCircle(center, radius * 0.75F, faded(burst.color, left * 0.6F), 0, 1 + 2 * left);
    for (int i = 0; i < burst.sparks; ++i) {
      const auto turn = static_cast<float>(i + burst.key % 16);
      const Point flight =
          Point::at_angle(turn * golden_angle) * (radius * (0.75F + 0.45F * std::sin(turn * 7)));
      canvas().AddLine(center + flight * (1 - 0.35F * left), center + flight,
                       faded(burst.color, left), 2);
    }
  }
  canvas().PopClipRect();

  float top = camera.low().y + 8;
  for (const Kill& kill : feed_) {
    Point pen{camera.high().x - 12, top};
    const auto prepend = [&](std::string_view text, ImU32 tint) {
      pen.x -= write(pen, text, faded(tint, feed_seconds - kill.age), 1, Font::small);
    };
    prepend(kill.victim.name, color::of(kill.victim.seat));
    prepend("  »  ", color::dim);
    prepend(kill.attacker.name, color::of(kill.attacker.seat));
    top += 15;
  }
}

}  // namespace arena::play
