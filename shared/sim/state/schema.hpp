#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include <backstep/error.hpp>
#include <backstep/schema.h>
#include <backstep/types.hpp>

namespace backstep {

/// One node of a Schema: a checked, owning BackstepType. It is never a record, which becomes a
/// struct with undescribed bytes in its gaps; and a struct has no member of no size.
struct SchemaType {
  BackstepKind kind = BACKSTEP_KIND_STRUCT;
  std::uint32_t size = 0;            ///< Of the value itself, or of its length, flag or index.
  std::uint32_t count = 0;           ///< An array's length, a capacity, or the number of children.
  std::string name;                  ///< As a member or an alternative. May be empty.
  std::vector<SchemaType> children;  ///< The members, the alternatives, or the one element type.
  std::optional<std::size_t> fixed_size;  ///< Of the whole value, if that never varies.
  /// Only a running game can tell. It is neither stored nor compared, so that a game keeps its
  /// identity when it starts to mark its ids.
  bool is_player_id = false;

  bool operator==(const SchemaType& other) const;
};

/// The layout of a serialized value, free of the game that declared it. It describes the start of
/// the value; any bytes after that are undescribed.
class Schema {
 public:
  static constexpr std::size_t max_depth = 32;
  static constexpr std::size_t max_types = 65536;  ///< A type counts each time that it is used.
  static constexpr std::size_t max_name_length = 255;
  static constexpr std::size_t max_fixed_size = std::size_t{1} << 30;

  /// Describes nothing.
  Schema() { root_.fixed_size = 0; }

  /// From another schema's root().
  explicit Schema(SchemaType root) : root_(std::move(root)) {}

  /// Checks and copies a game's description. Null describes nothing.
  static Expected<Schema> from(const BackstepType* type);

  /// Reads what encode() wrote. The bytes are untrusted.
  static Expected<Schema> decode(Bytes encoded);

  /// The stored form, which docs/state.md specifies. Equal schemas give equal bytes.
  [[nodiscard]] Buffer encode() const;

  [[nodiscard]] const SchemaType& root() const { return root_; }

  bool operator==(const Schema&) const = default;

 private:
  SchemaType root_;
};

/// Names the first field that differs, and how, or nothing if the schemas are equal. The text has
/// no full stop: "`players[].health` is int32 here, but int64 on the other side".
std::optional<std::string> describe_mismatch(const Schema& ours, const Schema& theirs);

}  // namespace backstep
