#pragma once

#include <backstep/client.hpp>

#include "examples/synthetic/synthetic.hpp"
#include "tools/harness/wild/wild.hpp"

namespace backstep::testing {

/// A client of the module `wild`, whose own game is tame.
class WildPlayer : public Session {
 public:
  explicit WildPlayer(ClientOptions options, std::uint32_t version = 1)
      : Session(game_of(version), std::move(options)) {}

  void play_frame() {
    ++noise_.front();
    submit(poisons ? poison_for(*poisons) : noise_);
    update();
  }

  std::optional<GameCall> poisons;

 private:
  static BackstepGame game_of(std::uint32_t version) {
    BackstepGame game = synthetic::game();
    game.version = version;
    return game;
  }

  std::array<std::uint8_t, 8> noise_{};
};

}  // namespace backstep::testing
