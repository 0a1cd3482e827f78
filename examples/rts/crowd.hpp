#pragma once

#include <cstdint>
#include <numeric>
#include <vector>

#include "map.hpp"

namespace rts {

/// Sorts things that have a `position` by their cell, to find those that are close. It is filled on
/// each tick, and is in the Cache only to keep its memory.
template <class Thing>
class Crowd {
 public:
  /// Every one of `things` must stand on open ground.
  void gather(const Map& map, auto& things) {
    width_ = map.width;
    starts_.assign(map.open.size() + 1, 0);
    for (const Thing& thing : things) ++starts_[map.index_of(thing.position)];
    std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
    members_.resize(things.size());
    for (Thing& thing : things) {
      const int cell = map.index_of(thing.position);
      members_[--starts_[cell]] = {&thing, cell};
    }
  }

  /// Calls meet(a, b) once for each two things in the same or touching cells. The order depends
  /// only on where they were, and on their order in what was gathered.
  void each_pair(auto meet) const {
    for (std::size_t i = 0; i < members_.size(); ++i) {
      const int cell = members_[i].cell;
      const auto meet_range = [&](std::size_t first, std::size_t end) {
        for (; first < end; ++first) meet(*members_[i].thing, *members_[first].thing);
      };
      meet_range(i + 1, starts_[cell + 2]);
      meet_range(starts_[cell + width_ - 1], starts_[cell + width_ + 2]);
    }
  }

 private:
  struct Member {
    Thing* thing;
    int cell;
  };

  int width_ = 0;
  std::vector<Member> members_;
  std::vector<std::uint16_t> starts_;  ///< Where in `members_` each cell begins.
};

}  // namespace rts
