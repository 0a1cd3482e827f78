#include "sim/state/diff.hpp"

#include <algorithm>
#include <cstring>
#include <optional>
#include <utility>

#include "sim/state/state_reader.hpp"

namespace backstep {
namespace {

// std::mismatch goes byte by byte, so memcmp first passes over the blocks that are equal.
constexpr std::size_t block_size = 1024;

std::size_t common_prefix(Bytes a, Bytes b) {
  const std::size_t size = std::min(a.size(), b.size());
  std::size_t at = 0;
  while (size - at >= block_size && std::memcmp(&a[at], &b[at], block_size) == 0) at += block_size;
  while (at < size && a[at] == b[at]) ++at;
  return at;
}

/// A lower bound, to within a block.
std::size_t common_suffix(Bytes a, Bytes b) {
  std::size_t size = block_size;
  while (size <= std::min(a.size(), b.size()) &&
         std::memcmp(a.last(size).data(), b.last(size).data(), block_size) == 0) {
    size += block_size;
  }
  return size - block_size;
}

/// Maps a number to an unsigned one, so that neighbouring values are one apart.
std::uint64_t rank(BackstepKind kind, Bytes number) {
  const std::uint64_t bits = load_unsigned(number);
  const std::uint64_t sign = std::uint64_t{1} << (8 * number.size() - 1);
  if (kind == BACKSTEP_KIND_INT || kind == BACKSTEP_KIND_FIXED) return bits ^ sign;
  if (kind != BACKSTEP_KIND_FLOAT) return bits;
  return (bits & sign) != 0 ? sign - 1 - (bits ^ sign) : sign + bits;
}

FieldDiff leaf_diff(std::string path, const SchemaType& type, Bytes a, Bytes b) {
  FieldDiff diff{std::move(path), leaf_text(type, a), leaf_text(type, b)};
  if (type.kind == BACKSTEP_KIND_STRING || type.kind == BACKSTEP_KIND_BYTES) return diff;
  const auto [low, high] = std::minmax({rank(type.kind, a), rank(type.kind, b)});
  diff.distance = high - low;
  diff.unit = type.kind == BACKSTEP_KIND_FLOAT ? "ulp" : "lsb";
  return diff;
}

/// Walks two states side by side. Each step returns false if the schema is of no further use.
class Differ {
 public:
  Differ(Bytes a, Bytes b, std::size_t max_fields)
      : a_(a), b_(b), equal_suffix_(common_suffix(a, b)), max_fields_(max_fields) {}

  StateDiff run(const Schema& schema) && {
    compare({&schema.root()});
    const SchemaType undescribed{.kind = BACKSTEP_KIND_BYTES};
    if (!rest_is_equal()) compare_bytes({&undescribed}, a_.offset(), a_.rest(), b_.rest());
    return std::move(diff_);
  }

 private:
  [[nodiscard]] bool rest_is_equal() const {
    return a_.rest().size() <= equal_suffix_ && a_.rest().size() == b_.rest().size();
  }

  void report(auto describe) {
    if (diff_.total++ < max_fields_) diff_.fields.push_back(describe());
  }

  /// Takes the same part from both states, or from neither.
  std::optional<std::pair<Bytes, Bytes>> take_both(auto take) {
    StateReader a = a_;
    StateReader b = b_;
    const std::optional<Bytes> from_a = take(a);
    const std::optional<Bytes> from_b = take(b);
    if (!from_a || !from_b) return std::nullopt;
    a_ = a;
    b_ = b;
    return std::pair{*from_a, *from_b};
  }

  /// Passes over the values that lie wholly in the next `equal_size` bytes, which are the same on
  /// both sides. Returns how many those were, of at most `count`.
  std::size_t skip_equal(const SchemaType& type, std::size_t count, std::size_t equal_size) {
    std::size_t skipped = 0;
    std::size_t size = 0;
    if (type.fixed_size) {
      skipped = *type.fixed_size == 0 ? count : std::min(count, equal_size / *type.fixed_size);
      size = skipped * *type.fixed_size;
    } else {
      StateReader equal(a_.rest().first(equal_size));
      for (; skipped < count && equal.skip(type, 1); ++skipped) size = equal.offset();
    }
    a_.take(size);
    b_.take(size);
    return skipped;
  }

  /// How many of the next bytes are equal. Equal bytes parse alike, so the two sides stay level
  /// until these are used up, and the answer can be remembered until then.
  std::size_t equal_ahead() {
    if (a_.offset() >= equal_until_) {
      equal_until_ = a_.offset() + common_prefix(a_.rest(), b_.rest());
    }
    return equal_until_ - a_.offset();
  }

  bool compare(const Place& place) {
    if (rest_is_equal()) return false;
    if (is_leaf(*place.type)) return compare_leaves(place);
    if (place.type->kind != BACKSTEP_KIND_STRUCT) return compare_contents(place);
    for (std::size_t i = 0; i < place.type->children.size(); ++i) {
      if (!compare({&place.type->children[i], &place, i})) return false;
    }
    return true;
  }

  bool compare_leaves(const Place& place) {
    const std::size_t offset = a_.offset();
    const auto leaves = take_both([&](StateReader& side) { return side.take_leaf(*place.type); });
    if (!leaves) {
      if (place.type->kind == BACKSTEP_KIND_STRING) compare_lengths(place);
      return false;
    }
    if (place.type->kind == BACKSTEP_KIND_BYTES) {
      compare_bytes(place, offset, leaves->first, leaves->second);
    } else if (!std::ranges::equal(leaves->first, leaves->second)) {
      report([&] { return leaf_diff(place.path(), *place.type, leaves->first, leaves->second); });
    }
    return true;
  }

  /// Of two strings of which one cannot be read.
  void compare_lengths(const Place& place) {
    const auto lengths = take_both([&](StateReader& side) { return side.take(place.type->size); });
    if (!lengths || std::ranges::equal(lengths->first, lengths->second)) return;
    const auto text = [](Bytes length) {
      return "length " + std::to_string(load_unsigned(length));
    };
    report([&] { return FieldDiff{place.path(), text(lengths->first), text(lengths->second)}; });
  }

  bool compare_contents(const Place& place) {
    const auto headers = take_both([&](StateReader& side) { return side.take(place.type->size); });
    if (!headers) return false;
    if (!std::ranges::equal(headers->first, headers->second)) {
      const bool flag = place.type->kind == BACKSTEP_KIND_OPTIONAL;
      const SchemaType number{.kind = flag ? BACKSTEP_KIND_BOOL : BACKSTEP_KIND_UINT};
      report(
          [&] { return leaf_diff(place.header_path(), number, headers->first, headers->second); });
    }
    const std::optional<Contents> in_a = contents_of(*place.type, headers->first);
    const std::optional<Contents> in_b = contents_of(*place.type, headers->second);
    if (!in_a || !in_b) return false;

    const std::size_t common = in_a->type == in_b->type ? std::min(in_a->count, in_b->count) : 0;
    for (std::size_t i = 0; i < common; ++i) {
      if (rest_is_equal()) return false;
      i += skip_equal(*in_a->type, common - i, equal_ahead());
      if (i < common && !compare({in_a->type, &place, in_a->first_index + i})) return false;
    }
    return a_.skip(*in_a->type, in_a->count - common) && b_.skip(*in_b->type, in_b->count - common);
  }

  /// Reports each run of bytes that differ, and then what one side has more than the other.
  void compare_bytes(const Place& place, std::size_t offset, Bytes a, Bytes b) {
    const auto report_range = [&](std::size_t first, std::size_t end) {
      const auto part = [&](Bytes side) {
        return side.first(std::min(end, side.size())).subspan(first);
      };
      report([&] {
        return leaf_diff(place.bytes_path(offset + first, offset + end - 1), *place.type, part(a),
                         part(b));
      });
    };
    const std::size_t common = std::min(a.size(), b.size());
    for (std::size_t at = common_prefix(a, b); at < common;
         at += common_prefix(a.subspan(at), b.subspan(at))) {
      const std::size_t first = at;
      while (at < common && a[at] != b[at]) ++at;
      report_range(first, at);
    }
    if (a.size() != b.size()) report_range(common, std::max(a.size(), b.size()));
  }

  StateReader a_;
  StateReader b_;
  std::size_t equal_suffix_;
  std::size_t equal_until_ = 0;  // An offset in the first state.
  std::size_t max_fields_;
  StateDiff diff_;
};

}  // namespace

StateDiff diff_states(const Schema& schema, Bytes a, Bytes b, std::size_t max_fields) {
  return Differ(a, b, max_fields).run(schema);
}

}  // namespace backstep
