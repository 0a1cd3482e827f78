#include <algorithm>
#include <string>

#include "sim/state/schema.hpp"

namespace backstep {
namespace {

/// All that sets a type apart, other than its children.
std::string outline(const SchemaType& type) {
  const std::string bits = std::to_string(std::uint64_t{type.size} * 8);
  const std::string count = std::to_string(type.count);
  switch (type.kind) {
    case BACKSTEP_KIND_BYTES:
      return std::to_string(type.size) + " undescribed bytes";
    case BACKSTEP_KIND_BOOL:
      return "bool";
    case BACKSTEP_KIND_INT:
      return "int" + bits;
    case BACKSTEP_KIND_UINT:
      return "uint" + bits;
    case BACKSTEP_KIND_FIXED:
      return type.size == 4 ? "Fixed32" : "Fixed";
    case BACKSTEP_KIND_FLOAT:
      return type.size == 4 ? "float" : "double";
    case BACKSTEP_KIND_STRING:
      return "a string of up to " + count + " (uint" + bits + " length)";
    case BACKSTEP_KIND_ARRAY:
      return "an array of " + count;
    case BACKSTEP_KIND_VECTOR:
      return "a container of up to " + count + " (uint" + bits + " length)";
    case BACKSTEP_KIND_OPTIONAL:
      return "an optional";
    case BACKSTEP_KIND_VARIANT:
      return "a variant of " + count + " (uint" + bits + " index)";
    default:
      return "a struct";
  }
}

std::string path_of_child(const std::string& path, const SchemaType& parent, std::size_t index) {
  const std::string& name = parent.children[index].name;
  if (!name.empty()) return path.empty() ? name : path + "." + name;
  if (parent.kind == BACKSTEP_KIND_VARIANT) return path + "<" + std::to_string(index) + ">";
  const bool repeated = parent.kind == BACKSTEP_KIND_ARRAY || parent.kind == BACKSTEP_KIND_VECTOR;
  return repeated ? path + "[]" : path;
}

std::string quoted(const std::string& path) { return path.empty() ? "the root" : "`" + path + "`"; }

/// Says why the children at `index` do not have one name. One of the two may not exist.
std::string compare_names(const std::string& path, const SchemaType& ours, const SchemaType& theirs,
                          std::size_t index) {
  const auto missing = [index](const SchemaType& from, const SchemaType& in) {
    return index < from.children.size() &&
           (index >= in.children.size() ||
            std::ranges::count(in.children, from.children[index].name, &SchemaType::name) == 0);
  };
  const auto field = [&](const SchemaType& parent) {
    if (parent.children[index].name.empty()) return "an unnamed part of " + quoted(path);
    return quoted(path_of_child(path, parent, index));
  };
  if (missing(ours, theirs) == missing(theirs, ours)) {
    return field(ours) + " is here where the other side has " + field(theirs);
  }
  return missing(ours, theirs) ? field(ours) + " is here, but not on the other side"
                               : field(theirs) + " is on the other side, but not here";
}

std::optional<std::string> compare(const std::string& path, const SchemaType& ours,
                                   const SchemaType& theirs) {
  if (outline(ours) != outline(theirs)) {
    return quoted(path) + " is " + outline(ours) + " here, but " + outline(theirs) +
           " on the other side";
  }
  const std::size_t common = std::min(ours.children.size(), theirs.children.size());
  for (std::size_t i = 0; i < common; ++i) {
    const SchemaType& our_child = ours.children[i];
    const SchemaType& their_child = theirs.children[i];
    if (our_child.name != their_child.name) return compare_names(path, ours, theirs, i);
    if (our_child != their_child) {
      return compare(path_of_child(path, ours, i), our_child, their_child);
    }
  }
  if (ours.children.size() == theirs.children.size()) return std::nullopt;
  return compare_names(path, ours, theirs, common);
}

}  // namespace

std::optional<std::string> describe_mismatch(const Schema& ours, const Schema& theirs) {
  return compare("", ours.root(), theirs.root());
}

}  // namespace backstep
