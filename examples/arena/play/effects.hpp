#pragma once

#include <deque>
#include <string>
#include <vector>

#include "look.hpp"

namespace arena::play {

/// What the game's events look like: bursts of sparks, and the kill feed. A burst starts as soon
/// as its event is predicted, and goes out if a rollback cancels it.
class Effects {
 public:
  /// Call after each update, with how much of the match's time has passed.
  void follow(const Client& client, float seconds);
  void draw(const Camera& camera) const;

 private:
  struct Burst {
    Point place;
    ImU32 color = 0;
    float reach = 0;  ///< In the level's units.
    float lifetime = 0;
    int sparks = 0;

    std::size_t type = 0;
    std::uint64_t key = 0;
    float age = 0;
  };

  struct Kill {
    Standing attacker;
    Standing victim;
    float age = 0;
  };

  static Burst burst_of(const Arena::Event& event);

  std::vector<Burst> bursts_;
  std::deque<Kill> feed_;
};

}  // namespace arena::play
