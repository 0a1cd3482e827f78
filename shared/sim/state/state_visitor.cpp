#include "sim/state/state_visitor.hpp"

#include <optional>

namespace backstep {
namespace {

bool visit(const Place& place, StateReader& reader, StateVisitor& visitor);

bool visit_members(const Place& place, StateReader& reader, StateVisitor& visitor) {
  for (std::size_t i = 0; i < place.type->children.size(); ++i) {
    if (!visit({&place.type->children[i], &place, i}, reader, visitor)) return false;
  }
  return true;
}

bool visit_contents(const Place& place, StateReader& reader, StateVisitor& visitor) {
  const std::size_t offset = reader.offset();
  const std::optional<Bytes> header = reader.take(place.type->size);
  if (!header) return false;
  if (!header->empty()) visitor.header(place, offset, *header);
  const std::optional<Contents> contents = contents_of(*place.type, *header);
  if (!contents) return false;
  const BackstepKind kind = place.type->kind;
  const bool repeated = kind == BACKSTEP_KIND_ARRAY || kind == BACKSTEP_KIND_VECTOR;
  if (repeated && contents->type->fixed_size == 0U) return true;
  for (std::size_t i = 0; i < contents->count; ++i) {
    if (!visit({contents->type, &place, contents->first_index + i}, reader, visitor)) return false;
  }
  return true;
}

bool visit(const Place& place, StateReader& reader, StateVisitor& visitor) {
  if (is_leaf(*place.type)) {
    const std::size_t offset = reader.offset();
    const std::optional<Bytes> leaf = reader.take_leaf(*place.type);
    if (leaf) visitor.leaf(place, offset, *leaf);
    return leaf.has_value();
  }
  visitor.enter(place);
  const bool whole = place.type->kind == BACKSTEP_KIND_STRUCT
                         ? visit_members(place, reader, visitor)
                         : visit_contents(place, reader, visitor);
  visitor.leave(place);
  return whole;
}

}  // namespace

bool visit_state(const Schema& schema, Bytes state, StateVisitor& visitor) {
  StateReader reader(state);
  const bool whole = visit({&schema.root()}, reader, visitor);
  const SchemaType undescribed{.kind = BACKSTEP_KIND_BYTES};
  if (!reader.rest().empty()) visitor.leaf({&undescribed}, reader.offset(), reader.rest());
  return whole;
}

}  // namespace backstep
