#include "chat.hpp"

#include "members.hpp"

namespace arena::play {
namespace {

constexpr std::size_t max_lines = 6;
constexpr float line_seconds = 10;
constexpr float line_height = 20;

}  // namespace

void Chat::follow(const Client& client, float seconds) {
  for (Line& line : lines_) line.age += seconds;
  const auto members = client.members();
  for (const backstep::RoomMessage& message : client.messages()) {
    std::string text = one_line(message.text(), draft_.size());
    const auto member = std::ranges::find(members, message.sender, &backstep::RoomMember::player);
    if (!message.sender) {
      add("Server", color::warning, std::move(text));
    } else if (message.from_spectator || member == members.end()) {
      add(message.from_spectator ? "Spectator" : "Someone", color::dim, std::move(text));
    } else {
      add(name_of(*member), color::of(member->seats.front()), std::move(text));
    }
  }
}

void Chat::add(std::string sender, ImU32 tint, std::string text) {
  lines_.push_back({std::move(sender), tint, std::move(text)});
  if (lines_.size() > max_lines) lines_.pop_front();
}

void Chat::take(const SDL_Event& event, Client& client) {
  // On the way up, so that the letter itself is not typed.
  if (event.type == SDL_KEYUP && event.key.keysym.sym == SDLK_t) is_open_ = true;
  if (!is_open_ || event.type != SDL_KEYDOWN) return;
  const SDL_Keycode key = event.key.keysym.sym;
  if (key != SDLK_RETURN && key != SDLK_ESCAPE) return;
  if (key == SDLK_RETURN && draft_[0] != '\0') {
    const backstep::Expected<> sent = client.send_message(draft_.data());
    if (!sent) announce(sent.error().message);
  }
  is_open_ = false;
  draft_ = {};
}

void Chat::draw(const Camera& camera) {
  const Point box{camera.low().x + 12, camera.high().y - 38};
  Point pen = box - Point{0, line_height * static_cast<float>(lines_.size())};
  for (const Line& line : lines_) {
    const float opacity = is_open_ ? 1 : line_seconds - line.age;
    const float indent =
        line.sender.empty() ? 0 : write(pen, line.sender + ":  ", faded(line.tint, opacity));
    write(pen + Point{indent, 0}, line.text,
          faded(line.sender.empty() ? line.tint : color::text, opacity));
    pen.y += line_height;
  }
  if (is_open_) draw_box(box);
}

void Chat::draw_box(Point at) {
  ImGui::SetNextWindowPos(at - Point::of(ImGui::GetStyle().WindowPadding));
  ImGui::Begin("Chat", nullptr,
               ImGuiWindowFlags_NoDecoration | ImGuiWindowFlags_NoBackground |
                   ImGuiWindowFlags_AlwaysAutoResize);
  if (!ImGui::IsAnyItemActive()) ImGui::SetKeyboardFocusHere();
  ImGui::SetNextItemWidth(360);
  ImGui::InputText("##draft", draft_.data(), draft_.size());
  ImGui::End();
}

}  // namespace arena::play
