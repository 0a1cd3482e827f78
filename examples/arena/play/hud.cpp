#include "hud.hpp"

#include <string>

namespace arena::play {
namespace {

using backstep::ClientStatus;

std::string clock_text(std::int64_t ticks) {
  const std::int64_t seconds = (ticks + tick_rate - 1) / tick_rate;
  return std::to_string(seconds / 60) + (seconds % 60 < 10 ? ":0" : ":") +
         std::to_string(seconds % 60);
}

void draw_leaders(const Client& client, const Camera& camera) {
  const Arena::State& state = client.current();
  Point pen{camera.low().x + 4, camera.low().y - 42};
  write(pen, clock_text(state.ticks_left),
        state.ticks_left < 10 * tick_rate ? color::bad : color::text, 0, Font::large);
  pen = pen + Point{110, 8};
  for (const Standing& standing : Arena::ranking(state).standings) {
    if (pen.x > camera.high().x - 120) break;
    canvas().AddCircleFilled(pen + Point{0, 8}, 4, color::of(standing.seat));
    pen.x += 10;
    pen.x += write(pen, standing.name, is_local(client, standing.seat) ? color::text : color::dim);
    pen.x += write(pen, "  " + std::to_string(standing.score), color::text) + 28;
  }
}

void draw_bar(Point at, const std::string& label, float share, ImU32 tint) {
  constexpr Point size{130, 6};
  write(at, label, color::text);
  const Point low = at + Point{0, 21};
  canvas().AddRectFilled(low, low + size, color::wall, 3);
  if (share <= 0) return;
  canvas().AddRectFilled(low, low + Point{size.x * std::min(share, 1.0F), size.y}, tint, 3);
}

void draw_gauges(const Client& client, const Camera& camera) {
  const Point at{camera.low().x + 4, camera.high().y + 12};
  if (client.seats().empty()) {
    write(at + Point{0, 6}, "Spectating", color::dim);
    return;
  }
  const std::optional<Fighter>& fighter = client.current().fighters[client.seats().front().index];
  if (!fighter) return;
  const auto share = [](int part, int whole) { return float(part) / float(whole); };
  const int ammo = stats_of(fighter->weapon).ammo;
  draw_bar(at, fighter->alive() ? "Health" : "Respawning",
           fighter->alive() ? share(fighter->health, full_health)
                            : 1 - share(fighter->timers.respawn, respawn_ticks),
           fighter->alive() ? color::good : color::bad);
  draw_bar(at + Point{150, 0}, name_of(fighter->weapon), ammo > 0 ? share(fighter->ammo, ammo) : 1,
           color::warning);
  draw_bar(at + Point{300, 0}, "Dash", 1 - share(fighter->timers.dash, dash_recharge_ticks),
           color::accent);
  write({camera.high().x - 4, at.y}, "WASD moves  ·  the mouse aims and fires  ·  Space dashes",
        color::dim, 1, Font::small);
  write({camera.high().x - 4, at.y + 16},
        "T chats  ·  Tab lists the players  ·  Gamepad: both sticks  ·  right trigger  ·  A",
        color::dim, 1, Font::small);
}

/// Dims the field, and writes a title over it. Returns where the next line goes.
Point draw_notice(const Camera& camera, std::string_view title, float lines_below) {
  canvas().AddRectFilled(camera.low(), camera.high(), faded(color::ground, 0.9F), 8);
  const Point top = camera.center - Point{0, 24 + lines_below * 12};
  write(top, title, color::text, 0.5F, Font::large);
  return top + Point{0, 48};
}

void draw_error(const Camera& camera, const char* message) {
  constexpr float wrap_at = 500;
  const Point top = draw_notice(camera, "Closed", 3);
  const float width = ImGui::CalcTextSize(message, nullptr, false, wrap_at).x;
  canvas().AddText(nullptr, 0, top - Point{width / 2, 0}, color::bad, message, nullptr, wrap_at);
}

void draw_result(const Client& client, const Camera& camera) {
  constexpr std::size_t most_rows = 10;
  const Arena::Result result = *client.result();
  const std::size_t rows = std::min(result.standings.size(), most_rows);
  const std::string title =
      rows > 0 ? "Winner: " + std::string(result.standings[0].name.view()) : "No winner";
  Point pen = draw_notice(camera, title, static_cast<float>(rows) + 3);
  const auto row = [&pen](ImU32 tint, std::string_view name, std::array<std::string, 3> numbers) {
    write(pen - Point{190, 0}, name, tint);
    for (std::size_t i = 0; i < numbers.size(); ++i) {
      write(pen + Point{30 + 80 * static_cast<float>(i), 0}, numbers[i], tint, 1);
    }
    pen.y += 24;
  };
  row(color::dim, "", {"Score", "Kills", "Deaths"});
  for (std::size_t i = 0; i < result.standings.size(); ++i) {
    const Standing& one = result.standings[i];
    if (i >= rows && !is_local(client, one.seat)) continue;
    row(color::of(one.seat), one.name,
        {std::to_string(one.score), std::to_string(one.kills), std::to_string(one.deaths)});
  }
  if (client.playback() != nullptr) return;
  const auto votes =
      std::ranges::count(client.members(), true, &backstep::RoomMember::wants_rematch);
  std::string prompt = "Press Enter or Start for the next match";
  if (votes > 0)
    prompt += "  ·  " + std::to_string(votes) + " of " + std::to_string(client.members().size()) +
              " have";
  write(pen + Point{0, 16}, prompt, color::dim, 0.5F);
}

}  // namespace

void draw_hud(const Client& client, const Camera& camera) {
  if (client.has_state()) draw_leaders(client, camera);
  if (client.has_state() && client.playback() == nullptr) draw_gauges(client, camera);

  switch (client.status()) {
    case ClientStatus::playing:
    case ClientStatus::held:
      break;
    case ClientStatus::connecting:
    case ClientStatus::loading:
      draw_notice(camera, "Connecting", 0);
      break;
    case ClientStatus::waiting:
      draw_notice(camera, "Waiting for players", 0);
      break;
    case ClientStatus::reconnecting:
      draw_notice(camera, "Reconnecting", 0);
      break;
    case ClientStatus::finished:
      if (client.result()) return draw_result(client, camera);
      draw_notice(camera, client.playback() ? "End of the recording" : "The match was stopped", 0);
      break;
    case ClientStatus::closed:
      draw_error(camera, client.error()->message.c_str());
      break;
  }
}

void draw_scrub_bar(backstep::Playback& playback, backstep::Tick shown, const Camera& camera) {
  ImGui::SetNextWindowPos({camera.low().x - 16, camera.high().y + 2});
  ImGui::SetNextWindowSize({camera.high().x - camera.low().x + 32, hud_height});
  ImGui::Begin("Replay", nullptr, ImGuiWindowFlags_NoDecoration | ImGuiWindowFlags_NoBackground);
  if (ImGui::Button(playback.paused() ? "Resume###pause" : "Pause###pause", {80, 0}) ||
      ImGui::IsKeyPressed(ImGui::GetKeyIndex(ImGuiKey_Space), false)) {
    playback.set_paused(!playback.paused());
  }

  ImGui::SameLine();
  ImGui::SetNextItemWidth(-140);
  const std::int64_t first = playback.first_tick().number;
  const std::int64_t last = playback.last_tick().number;
  const std::string label = clock_text(shown.number - first) + " / " + clock_text(last - first);
  // The label is no format for ImGui to round the value by, or to let a user type it in.
  constexpr auto flags = ImGuiSliderFlags_NoInput | ImGuiSliderFlags_NoRoundToFormat;
  ImGui::SliderScalar("##tick", ImGuiDataType_S64, &shown.number, &first, &last, label.c_str(),
                      flags);
  if (ImGui::IsItemActive()) playback.seek(shown);

  ImGui::SameLine();
  ImGui::SetNextItemWidth(-1);
  auto speed = static_cast<float>(playback.speed());
  if (ImGui::SliderFloat("##speed", &speed, 0.1F, 8, "%.1fx", ImGuiSliderFlags_Logarithmic)) {
    playback.set_speed(speed);
  }
  ImGui::End();
}

}  // namespace arena::play
