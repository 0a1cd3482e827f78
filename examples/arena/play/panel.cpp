#include "panel.hpp"

#include <cstdio>
#include <span>

namespace arena::play {
namespace {

constexpr float sample_seconds = 0.1F;
constexpr std::size_t max_log_lines = 100;

void push(std::span<float> series, float value) {
  std::shift_left(series.begin(), series.end(), 1);
  series.back() = value;
}

void heading(const char* text) {
  ImGui::Spacing();
  ImGui::Separator();
  ImGui::TextDisabled("%s", text);
}

/// The top of the plot is `least_top`, or more if the values need it.
void plot(const char* name, const char* unit, int decimals, std::span<const float> values,
          float least_top, ImU32 tint) {
  const Point size{ImGui::GetContentRegionAvail().x, 56};
  const Point low = Point::of(ImGui::GetCursorScreenPos());
  const Point high = low + size;
  const float top = std::max(least_top, std::ranges::max(values));
  const auto point = [&](std::size_t i) {
    return Point{low.x + size.x * static_cast<float>(i) / static_cast<float>(values.size() - 1),
                 high.y - 2 - (size.y - 26) * values[i] / top};
  };
  ImDrawList& list = *ImGui::GetWindowDrawList();
  list.AddRectFilled(low, high, color::grid, 4);
  for (std::size_t i = 1; i < values.size(); ++i) {
    const ImU32 shade = faded(tint, 0.22F);
    list.AddRectFilled(Point{point(i - 1).x, point(i).y}, Point{point(i).x, high.y}, shade);
  }
  for (std::size_t i = 0; i < values.size(); ++i) list.PathLineTo(point(i));
  list.PathStroke(tint, 0, 1.5F);

  // The last second's mean, since the newest sample alone would flicker.
  float mean = 0;
  for (const float value : values.last(10)) mean += value / 10;
  std::array<char, 32> figure{};
  std::snprintf(figure.data(), figure.size(), "%.*f %s", decimals, mean, unit);
  list.AddText(low + Point{8, 4}, color::dim, name);
  list.AddText(Point{high.x - 8 - ImGui::CalcTextSize(figure.data()).x, low.y + 4}, tint,
               figure.data());
  ImGui::Dummy(size);
}

bool slider(const char* name, int& value, int least, int most, const char* format) {
  ImGui::SetNextItemWidth(-84);
  return ImGui::SliderInt(name, &value, least, most, format, ImGuiSliderFlags_NoInput);
}

std::optional<Mode> draw_modes(Mode current, bool has_replay) {
  std::optional<Mode> chosen;
  const float width = (ImGui::GetContentRegionAvail().x - 2 * ImGui::GetStyle().ItemSpacing.x) / 3;
  for (const auto& [mode, name] :
       {std::pair{Mode::play, "Play"}, {Mode::spectate, "Spectate"}, {Mode::replay, "Replay"}}) {
    if (mode != Mode::play) ImGui::SameLine();
    ImGui::PushStyleColor(ImGuiCol_Button,
                          mode == current ? faded(color::accent, 0.4F) : color::wall);
    ImGui::BeginDisabled(mode == Mode::replay && !has_replay);
    if (ImGui::Button(name, {width, 0})) chosen = mode;
    ImGui::EndDisabled();
    ImGui::PopStyleColor();
  }
  return chosen;
}

}  // namespace

backstep::Impairment Panel::Settings::impairment() const {
  using std::chrono::milliseconds;
  return backstep::Impairment::of_round_trip(milliseconds{round_trip_ms}, milliseconds{jitter_ms},
                                             loss_percent / 100.0);
}

void Panel::follow(const Client& client, float seconds) {
  Measures& so_far = measures_;
  so_far.deepest_rollback = std::max(so_far.deepest_rollback, client.correction().rollback_depth);
  so_far.since_sample += seconds;
  if (so_far.since_sample < sample_seconds) return;

  const backstep::ClientStats stats = client.stats();
  const std::uint64_t bytes = stats.bytes_sent + stats.bytes_received;
  push(so_far.round_trip, std::chrono::duration<float, std::milli>{stats.round_trip}.count());
  push(so_far.rollback, static_cast<float>(std::exchange(so_far.deepest_rollback, 0)));
  push(so_far.bandwidth, static_cast<float>(bytes - so_far.bytes) / 1000 / so_far.since_sample);
  so_far.bytes = bytes;
  so_far.since_sample = 0;
}

void Panel::log(backstep::LogLevel level, std::string_view line) {
  lines_.push_back({level, std::string(line)});
  if (lines_.size() > max_log_lines) lines_.pop_front();
  has_new_line_ = true;
}

std::optional<Mode> Panel::draw(Client& client, Mode mode, bool has_replay) {
  const ImVec2 screen = ImGui::GetIO().DisplaySize;
  ImGui::SetNextWindowPos({screen.x - width, 0});
  ImGui::SetNextWindowSize({width, screen.y});
  ImGui::Begin("Panel", nullptr, ImGuiWindowFlags_NoDecoration);
  const std::optional<Mode> chosen = draw_modes(mode, has_replay);

  ImGui::BeginDisabled(mode == Mode::replay);
  draw_network(client);
  draw_desync(client);
  ImGui::EndDisabled();

  heading("Picture");
  slider("Limit", settings_.frames_per_second, 10, 240, "%d frames/s");
  ImGui::Checkbox("Ease corrections", &settings_.ease);
  ImGui::SameLine(0, 24);
  ImGui::TextDisabled("%.0f frames/s", ImGui::GetIO().Framerate);
  draw_log();
  ImGui::End();
  return chosen;
}

void Panel::draw_network(Client& client) {
  ImGui::Spacing();
  plot("Round trip", "ms", 0, measures_.round_trip, 100, color::accent);
  plot("Rollback depth", "ticks", 1, measures_.rollback, 8, color::warning);
  plot("Bandwidth, both ways", "kB/s", 1, measures_.bandwidth, 10, color::good);
  const backstep::ClientStats stats = client.stats();
  ImGui::TextDisabled("Input delay %.1f ticks  ·  %s late", stats.input_delay,
                      std::to_string(stats.late_inputs).c_str());

  heading("Make the network worse");
  bool changed = slider("Round trip", settings_.round_trip_ms, 0, 500, "+%d ms");
  changed |= slider("Jitter", settings_.jitter_ms, 0, 100, "±%d ms");
  changed |= slider("Loss", settings_.loss_percent, 0, 50, "%d%% each way");
  if (changed) client.set_impairment(settings_.impairment());
}

void Panel::draw_desync(Client& client) {
  if (ImGui::Button("Corrupt the state", {-1, 0})) {
    client.corrupt(client.confirmed_tick(), client.confirmed_hash());
  }
  const std::optional<backstep::Corruption> corruption = client.corruption();
  if (!corruption) return ImGui::TextDisabled("Flips one bit in this client.");
  ImGui::TextWrapped("Flipped a bit of %s", corruption->field.c_str());
}

void Panel::draw_log() {
  heading("Log");
  ImGui::BeginChild("Log", {}, false, ImGuiWindowFlags_NoScrollbar);
  ImGui::PushFont(ImGui::GetIO().Fonts->Fonts[static_cast<int>(Font::small)]);
  for (const Line& line : lines_) {
    const std::array tints{color::text, color::warning, color::bad};
    ImGui::PushStyleColor(ImGuiCol_Text, tints[std::size_t(line.level)]);
    ImGui::TextWrapped("%s", line.text.c_str());
    ImGui::PopStyleColor();
  }
  if (std::exchange(has_new_line_, false)) ImGui::SetScrollHereY(1);
  ImGui::PopFont();
  ImGui::EndChild();
}

}  // namespace arena::play
