#pragma once

#include <deque>
#include <string>

#include "look.hpp"

namespace arena::play {

enum class Mode : std::uint8_t { play, spectate, replay };

/// The side panel: what the netcode is doing, and ways to make its life hard.
class Panel {
 public:
  static constexpr float width = 300;

  /// What the sliders and boxes are set to.
  struct Settings {
    int round_trip_ms = 0;
    int jitter_ms = 0;
    int loss_percent = 0;
    int frames_per_second = 240;
    bool ease = true;

    [[nodiscard]] backstep::Impairment impairment() const;
  };

  /// Call after each update, with the frame's length.
  void follow(const Client& client, float seconds);
  /// Forgets the last client's figures.
  void restart() { measures_ = {}; }
  void log(backstep::LogLevel level, std::string_view line);

  /// Returns the mode whose button was pressed, if any.
  std::optional<Mode> draw(Client& client, Mode mode, bool has_replay);
  [[nodiscard]] const Settings& settings() const { return settings_; }

 private:
  /// The last twelve seconds, oldest first.
  using Series = std::array<float, 120>;

  struct Measures {
    Series round_trip{};
    Series rollback{};
    Series bandwidth{};
    float since_sample = 0;
    std::int64_t deepest_rollback = 0;
    std::uint64_t bytes = 0;
  };

  struct Line {
    backstep::LogLevel level;
    std::string text;
  };

  void draw_network(Client& client);
  void draw_desync(Client& client);
  void draw_log();

  Settings settings_;
  Measures measures_;
  std::deque<Line> lines_;
  bool has_new_line_ = false;
};

}  // namespace arena::play
