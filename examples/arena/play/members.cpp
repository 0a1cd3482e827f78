#include "members.hpp"

#include <cinttypes>
#include <cstdio>

namespace arena::play {
namespace {

constexpr std::size_t max_rows = 12;
constexpr float row_height = 20;
constexpr float list_width = 200;

std::pair<std::string, ImU32> standing_of(const backstep::RoomMember& member) {
  if (!member.connected) return {"away", color::bad};
  if (member.wants_rematch) return {"rematch", color::good};
  if (!member.loaded) return {"loading", color::warning};
  return {std::to_string(member.round_trip / std::chrono::milliseconds{1}) + " ms", color::dim};
}

}  // namespace

std::string one_line(std::string_view text, std::size_t most) {
  std::string line(text.substr(0, most));
  std::ranges::replace_if(line, [](unsigned char byte) { return byte < ' '; }, ' ');
  return line;
}

std::string name_of(const backstep::RoomMember& member) {
  constexpr std::size_t longest_name = 16;
  if (member.profile.empty()) return "Player " + std::to_string(member.seats.front().index + 1);
  return one_line(std::string(member.profile.begin(), member.profile.end()), longest_name);
}

void draw_members(const Client& client, const Camera& camera) {
  const auto members = client.members();
  if (members.empty()) return;
  const std::size_t rows = std::min(members.size(), max_rows);
  Point pen = camera.low() + Point{22, 20};
  const Point size{list_width, row_height * static_cast<float>(rows + 2)};
  canvas().AddRectFilled(pen - Point{10, 8}, pen + size + Point{10, 4}, color::panel, 6);
  for (const backstep::RoomMember& member : members.first(rows)) {
    const auto [standing, tint] = standing_of(member);
    write(pen, name_of(member), color::of(member.seats.front()));
    write(pen + Point{list_width, 0}, standing, tint, 1);
    pen.y += row_height;
  }
  write(pen + Point{0, 4},
        std::to_string(members.size()) + " playing  ·  " +
            std::to_string(client.spectator_count()) + " watching",
        color::dim, 0, Font::small);
  std::array<char, 32> match{};
  std::snprintf(match.data(), match.size(), "Match %016" PRIx64, client.match_id().value_or(0));
  write(pen + Point{0, row_height + 2}, match.data(), color::dim, 0, Font::small);
}

}  // namespace arena::play
