#pragma once

#include <algorithm>
#include <compare>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include <backstep/geometry/entry.hpp>
#include <backstep/geometry/overlap.hpp>
#include <backstep/geometry/radix_sort.hpp>
#include <backstep/geometry/shapes.hpp>

namespace backstep {

/// The ids of two objects whose boxes overlap, the lower one first.
struct IdPair {
  std::uint32_t first = 0;
  std::uint32_t second = 0;

  constexpr auto operator<=>(const IdPair&) const = default;
};

/// Finds which of many boxes overlap each other, another box or a ray.
///
/// Every answer is sorted by id, and depends only on what was added since clear(): not on the order
/// of adding, the platform, or earlier ticks. So keep it in the game's Cache and fill it on each
/// tick; it needs no rollback. It keeps its memory, and allocates only to pass its largest use yet.
template <Components Vector>
class BroadPhase {
 public:
  /// Makes room ahead of time, so that no tick within these counts allocates.
  void reserve(std::size_t objects, std::size_t pairs) {
    objects_.reserve(objects);
    nodes_.reserve(objects + 1);  // A leaf has at least two objects.
    ids_.reserve(objects);
    spare_ids_.reserve(objects);
    pairs_.reserve(pairs);
    spare_pairs_.reserve(pairs);
  }

  void clear() {
    objects_.clear();
    nodes_.clear();
  }

  /// Adds an object, by the bounds() of its shape. Add all of them before asking: the first
  /// question after a change sorts them, in O(n log n).
  void add(std::uint32_t id, const Box<Vector>& box) {
    objects_.push_back({box, id});
    nodes_.clear();
  }

  [[nodiscard]] std::size_t size() const { return objects_.size(); }

  /// Each two objects whose boxes overlap, once. Valid until the next call of pairs().
  std::span<const IdPair> pairs() {
    pairs_.clear();
    find_pairs_within(root());
    detail::radix_sort(pairs_, spare_pairs_,
                       [](IdPair pair) { return std::uint64_t{pair.first} << 32 | pair.second; });
    return pairs_;
  }

  /// The objects whose boxes overlap `box`. Valid until the next query.
  std::span<const std::uint32_t> query(const Box<Vector>& box) {
    return select([&](const Box<Vector>& other) { return overlap(box, other); });
  }

  /// The objects whose boxes, expanded by `radius`, the ray meets: all that a ray cast or a swept
  /// sphere can hit. Valid until the next query.
  std::span<const std::uint32_t> query(const Ray<Vector>& ray, NumberOf<Vector> radius = 0) {
    return select([&](const Box<Vector>& other) {
      return detail::enter_box(ray, expand(other, radius)).has_value();
    });
  }

 private:
  static constexpr std::uint32_t leaf_size = 8;

  struct Object {
    Box<Vector> box;
    std::uint32_t id = 0;
  };

  /// A range of the objects. Unless it is a leaf, two neighbouring nodes hold its halves.
  struct Node {
    Box<Vector> box;
    std::uint32_t first = 0;
    std::uint32_t count = 0;
    std::uint32_t halves = 0;

    [[nodiscard]] bool is_leaf() const { return count <= leaf_size; }
  };

  using Raw = typename NumberOf<Vector>::RawType;

  /// A plane across one axis.
  struct Cut {
    int axis = 0;
    Raw place = 0;
  };

  static Raw middle_of(const Box<Vector>& box, int axis) {
    return (box.low[axis].raw() >> 1) + (box.high[axis].raw() >> 1);
  }

  /// Halfway between the two boxes that lie furthest apart on any axis. Going by their faces, and
  /// not their middles, cuts long boxes apart rather than through.
  static Cut best_cut(std::span<const Object> objects) {
    Box<Vector> common = objects.front().box;  // Inside out, on an axis where two are apart.
    for (const Object& object : objects) {
      common = {
          detail::generate<Vector>([&](int i) { return (max)(common.low[i], object.box.low[i]); }),
          detail::generate<Vector>(
              [&](int i) { return (min)(common.high[i], object.box.high[i]); })};
    }
    const auto gap = [&](int i) {
      return (common.low[i].raw() >> 1) - (common.high[i].raw() >> 1);
    };
    int axis = 0;
    for (int i = 1; i < Vector::size; ++i) {
      if (gap(i) > gap(axis)) axis = i;
    }
    return {axis, middle_of(common, axis)};
  }

  /// Reorders the objects into two groups that lie apart, and returns the size of the first.
  /// Neither has less than a quarter, so the tree is shallow however the objects cluster.
  static std::size_t split(std::span<Object> objects) {
    const Cut cut = best_cut(objects);
    const auto place_of = [&](const Object& object) { return middle_of(object.box, cut.axis); };
    // Unlike std::partition, this has no branch to mispredict.
    std::size_t below = 0;
    for (Object& object : objects) {
      const bool is_below = place_of(object) < cut.place;
      std::swap(object, objects[below]);
      below += is_below;
    }
    if ((std::min)(below, objects.size() - below) >= objects.size() / 4) return below;
    // Standard libraries differ in how they split ties, which changes the tree but no answer.
    const std::size_t half = objects.size() / 2;
    std::nth_element(objects.begin(), objects.begin() + half, objects.end(),
                     [&](const Object& a, const Object& b) { return place_of(a) < place_of(b); });
    return half;
  }

  [[nodiscard]] std::span<Object> objects_of(const Node& node) {
    return std::span(objects_).subspan(node.first, node.count);
  }

  const Node& root() {
    if (nodes_.empty()) {
      nodes_.push_back({.count = static_cast<std::uint32_t>(objects_.size())});
      if (!objects_.empty()) build(0);
    }
    return nodes_.front();
  }

  void build(std::size_t index) {
    const Node node = nodes_[index];
    const std::span<Object> objects = objects_of(node);
    if (node.is_leaf()) {
      Box<Vector> box = objects.front().box;
      for (const Object& object : objects) box = merge(box, object.box);
      nodes_[index].box = box;
      return;
    }
    const auto half = static_cast<std::uint32_t>(split(objects));
    const auto halves = static_cast<std::uint32_t>(nodes_.size());
    nodes_.push_back({.first = node.first, .count = half});
    nodes_.push_back({.first = node.first + half, .count = node.count - half});
    build(halves);
    build(halves + 1);
    nodes_[index].halves = halves;
    nodes_[index].box = merge(nodes_[halves].box, nodes_[halves + 1].box);
  }

  void find_pairs_within(const Node& node) {
    if (node.is_leaf()) {
      const std::span<const Object> objects = objects_of(node);
      for (std::size_t i = 1; i < objects.size(); ++i) pair_up(objects[i], objects.first(i));
      return;
    }
    find_pairs_within(nodes_[node.halves]);
    find_pairs_within(nodes_[node.halves + 1]);
    find_pairs_between(nodes_[node.halves], nodes_[node.halves + 1]);
  }

  void find_pairs_between(const Node& a, const Node& b) {
    if (!overlap(a.box, b.box)) return;
    const Node& larger = a.count >= b.count ? a : b;
    const Node& smaller = a.count >= b.count ? b : a;
    if (!larger.is_leaf()) {
      find_pairs_between(nodes_[larger.halves], smaller);
      find_pairs_between(nodes_[larger.halves + 1], smaller);
      return;
    }
    for (const Object& object : objects_of(a)) {
      if (overlap(object.box, b.box)) pair_up(object, objects_of(b));
    }
  }

  void pair_up(const Object& object, std::span<const Object> others) {
    for (const Object& other : others) {
      if (!overlap(object.box, other.box)) continue;
      pairs_.push_back({(std::min)(object.id, other.id), (std::max)(object.id, other.id)});
    }
  }

  std::span<const std::uint32_t> select(auto meets) {
    ids_.clear();
    select_within(root(), meets);
    detail::radix_sort(ids_, spare_ids_, [](std::uint32_t id) { return id; });
    return ids_;
  }

  void select_within(const Node& node, const auto& meets) {
    if (!meets(node.box)) return;
    if (!node.is_leaf()) {
      select_within(nodes_[node.halves], meets);
      select_within(nodes_[node.halves + 1], meets);
      return;
    }
    for (const Object& object : objects_of(node)) {
      if (meets(object.box)) ids_.push_back(object.id);
    }
  }

  std::vector<Object> objects_;
  std::vector<Node> nodes_;  // Empty until the first question after a change.
  std::vector<IdPair> pairs_, spare_pairs_;
  std::vector<std::uint32_t> ids_, spare_ids_;
};

}  // namespace backstep
