#pragma once

#include <optional>
#include <string>

#include <backstep/error.hpp>
#include <backstep/types.hpp>

namespace backstep {

/// The controls of a client that plays a replay. They take effect in its next update.
class Playback {
 public:
  static constexpr double max_speed = 64;

  virtual void set_paused(bool paused) = 0;
  [[nodiscard]] virtual bool paused() const = 0;

  /// 1 is the pace of the match. It is kept between 0 and `max_speed`.
  virtual void set_speed(double speed) = 0;
  [[nodiscard]] virtual double speed() const = 0;

  /// Jumps to a tick, also after the end, and tells none of the events on the way. For a tick that
  /// the replay lacks, it goes to the last one before, or else to the first.
  virtual void seek(Tick tick) = 0;

  [[nodiscard]] virtual Tick first_tick() const = 0;
  [[nodiscard]] virtual Tick last_tick() const = 0;
  /// Whether the file stops before its match did. It then finishes as EndReason::stopped.
  [[nodiscard]] virtual bool cut_short() const = 0;

 protected:
  ~Playback() = default;
};

/// How the recording of the latest match is going.
struct Recording {
  std::string path;            ///< Empty until the file exists, soon after the first state.
  std::optional<Error> error;  ///< Why the file has stopped. The match goes on regardless.
};

}  // namespace backstep
