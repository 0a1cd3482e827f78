#include "kill_cam.hpp"

namespace arena::play {
namespace {

constexpr Point inset_size{320, 200};

}  // namespace

void KillCam::follow(Client& live, float seconds) {
  for (const auto& news : live.events()) {
    const auto* const killed = std::get_if<Killed>(&news.event);
    if (killed == nullptr || news.stage != backstep::EventStage::confirmed) continue;
    // It is over when the player is back.
    if (is_local(live, killed->victim))
      replay_ = live.instant_replay(news.tick - respawn_ticks, news.tick);
  }
  if (!replay_) return;
  replay_->update();
  if (!replay_->playing()) return replay_.reset();
  field_.follow(*replay_, seconds, false);
  effects_.follow(*replay_, seconds);
}

void KillCam::draw(const Camera& camera) const {
  if (!replay_) return;
  const Point corner = camera.high() - Point{12, 12};
  const Camera inset = Camera::fitting(corner - inset_size, corner);
  canvas().PushClipRect(inset.low(), inset.high());
  field_.draw(*replay_, inset);
  effects_.draw(inset);
  canvas().PopClipRect();
  write(inset.low() - Point{0, 20}, "Kill cam", color::bad);
}

}  // namespace arena::play
