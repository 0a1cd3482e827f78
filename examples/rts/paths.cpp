#include "paths.hpp"

namespace rts {
namespace {

using namespace backstep::literals;

/// A squad has arrived once it stands on the cells that are nearest to its goal.
constexpr std::size_t arrival_cells = 60;

struct Direction {
  int x;
  int y;
  Point unit;
};

constexpr backstep::Fixed32 slant = 0.7071_fx32;

/// The last two stand for `arrived` and `unreached`.
constexpr std::array<Direction, 10> directions{{{1, 0, {1, 0}},
                                                {-1, 0, {-1, 0}},
                                                {0, 1, {0, 1}},
                                                {0, -1, {0, -1}},
                                                {1, 1, {slant, slant}},
                                                {1, -1, {slant, -slant}},
                                                {-1, 1, {-slant, slant}},
                                                {-1, -1, {-slant, -slant}}}};
constexpr std::uint8_t arrived = 8;
constexpr std::uint8_t unreached = 9;

}  // namespace

void Paths::aim_at(const Map& map, Cell goal) {
  if (goal_ == goal) return;
  goal_ = goal;
  headings_.assign(map.open.size(), unreached);
  frontier_.assign(1, map.index_of(goal));
  headings_[frontier_.front()] = arrived;
  // Breadth first, outwards from the goal.
  for (std::size_t next = 0; next < frontier_.size(); ++next) {
    const int to = frontier_[next];
    for (std::uint8_t heading = 0; heading < arrived; ++heading) {
      const int across = directions[heading].x;
      const int down = directions[heading].y * map.width;
      const int from = to - across - down;
      if (headings_[from] != unreached || !map.open[from]) continue;
      if (!map.open[from + across] || !map.open[from + down]) continue;  // It would cut a corner.
      headings_[from] = frontier_.size() < arrival_cells ? arrived : heading;
      frontier_.push_back(from);
    }
  }
}

Point Paths::heading(int cell_index) const { return directions[headings_[cell_index]].unit; }

}  // namespace rts
