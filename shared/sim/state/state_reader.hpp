#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>

#include <backstep/types.hpp>

#include "sim/state/schema.hpp"

namespace backstep {

/// Where a walk over a state has got to. Places link upwards through the stack, so a path costs
/// nothing until someone asks for it.
struct Place {
  const SchemaType* type = nullptr;
  const Place* parent = nullptr;
  std::size_t index = 0;  ///< Which member, element or alternative of the parent this is.

  /// `players[3].position.x`, or `order<2>.target` inside a variant's third alternative.
  [[nodiscard]] std::string path() const;

  /// The path of this container's length, flag or index: `units.size()`, `target.has_value()` or
  /// `order.index()`.
  [[nodiscard]] std::string header_path() const;

  /// The path of undescribed bytes here, by offset from the state's start: `ships[2].bytes[8..11]`.
  [[nodiscard]] std::string bytes_path(std::size_t first, std::size_t last) const;
};

/// The values that a container holds: `count` of one type, at the indexes from `first_index`.
struct Contents {
  const SchemaType* type = nullptr;
  std::size_t count = 0;
  std::size_t first_index = 0;
};

/// Whether values of this type have no parts: numbers, strings and undescribed bytes.
inline bool is_leaf(const SchemaType& type) { return type.kind <= BACKSTEP_KIND_STRING; }

/// What an array, vector, optional or variant holds, given its header. Nothing if the header is
/// one that the type does not allow.
std::optional<Contents> contents_of(const SchemaType& type, Bytes header);

/// A little-endian number of up to eight bytes.
std::uint64_t load_unsigned(Bytes bytes);
std::int64_t load_signed(Bytes bytes);

/// A leaf for people: numbers in decimal, undescribed bytes in hex, strings quoted. It is always
/// printable ASCII, and strings and bytes are cut short with "...".
std::string leaf_text(const SchemaType& type, Bytes leaf);

/// Reads the parts of an untrusted serialized state in order. A failed read consumes nothing.
class StateReader {
 public:
  explicit StateReader(Bytes state) : state_(state) {}

  [[nodiscard]] std::size_t offset() const { return offset_; }
  [[nodiscard]] Bytes rest() const { return state_.subspan(offset_); }

  std::optional<Bytes> take(std::size_t size) {
    if (size > rest().size()) return std::nullopt;
    offset_ += size;
    return state_.subspan(offset_ - size, size);
  }

  /// A whole leaf, with its length if it is a string.
  std::optional<Bytes> take_leaf(const SchemaType& type);

  /// Passes over `count` values. False if they break the schema or are cut short, and then some
  /// of them may have been consumed.
  bool skip(const SchemaType& type, std::size_t count);

 private:
  bool skip_one(const SchemaType& type);

  Bytes state_;
  std::size_t offset_ = 0;
};

}  // namespace backstep
