#pragma once

#include <cstddef>

#include <backstep/types.hpp>

#include "sim/state/schema.hpp"
#include "sim/state/state_reader.hpp"

namespace backstep {

/// Hears of the parts of a serialized state, in order. Every byte reaches exactly one call of
/// header() or leaf(). A Place is valid only during the call; leaf_text() prints a leaf.
class StateVisitor {
 public:
  virtual ~StateVisitor() = default;

  /// A struct, array, vector, optional or variant begins. Each enter() is matched by a leave().
  virtual void enter(const Place& /*place*/) {}
  virtual void leave(const Place& /*place*/) {}

  /// The length, flag or index of the vector, optional or variant just entered. Elements of no
  /// size (empty structs) in an array or vector are not visited.
  virtual void header(const Place& /*place*/, std::size_t /*offset*/, Bytes /*bytes*/) {}

  /// A number, a string with its length, or undescribed bytes. The bytes after the root come last,
  /// as undescribed bytes without a parent.
  virtual void leaf(const Place& place, std::size_t offset, Bytes bytes) = 0;
};

/// Walks an untrusted state. False if it breaks the schema or is cut short; the bytes from there
/// on are then visited as undescribed.
bool visit_state(const Schema& schema, Bytes state, StateVisitor& visitor);

}  // namespace backstep
