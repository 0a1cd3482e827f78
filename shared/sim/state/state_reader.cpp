#include "sim/state/state_reader.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <charconv>
#include <cstdio>
#include <cstring>

#include <backstep/math/fixed.hpp>
#include <backstep/math/text.hpp>

namespace backstep {
namespace {

std::string member_path(const std::string& parent, const std::string& name) {
  return parent.empty() || name.empty() ? parent + name : parent + "." + name;
}

/// A number or string that nothing names, such as a whole state of one, still needs a path.
std::string or_value(const std::string& path, const SchemaType& type) {
  return path.empty() && is_leaf(type) && type.kind != BACKSTEP_KIND_BYTES ? "value" : path;
}

std::string hex(std::uint8_t byte) {
  std::array<char, 3> text{};
  std::snprintf(text.data(), text.size(), "%02x", byte);
  return text.data();
}

/// The shortest decimal that reads back as the same number.
template <class Float>
std::string float_text(Bytes bytes) {
  Float number{};
  std::memcpy(&number, bytes.data(), sizeof(number));
  std::array<char, 32> text{};
  return {text.data(), std::to_chars(text.data(), text.data() + text.size(), number).ptr};
}

std::string quoted_text(Bytes characters) {
  constexpr std::size_t max_shown = 256;
  std::string text = "\"";
  for (const std::uint8_t byte : characters.first(std::min(characters.size(), max_shown))) {
    const bool plain = byte >= ' ' && byte <= '~' && byte != '"' && byte != '\\';
    text += plain ? std::string(1, static_cast<char>(byte)) : "\\x" + hex(byte);
  }
  return text + (characters.size() > max_shown ? "\"..." : "\"");
}

std::string hex_text(Bytes bytes) {
  constexpr std::size_t max_shown = 16;
  std::string text;
  for (const std::uint8_t byte : bytes.first(std::min(bytes.size(), max_shown))) text += hex(byte);
  return bytes.size() > max_shown ? text + "..." : text;
}

}  // namespace

std::string Place::path() const {
  if (parent == nullptr) return or_value({}, *type);
  const BackstepKind within = parent->type->kind;
  if (within == BACKSTEP_KIND_ARRAY || within == BACKSTEP_KIND_VECTOR) {
    return parent->path() + "[" + std::to_string(index) + "]";
  }
  if (within == BACKSTEP_KIND_VARIANT && type->name.empty()) {
    return parent->path() + "<" + std::to_string(index) + ">";
  }
  return or_value(member_path(parent->path(), type->name), *type);
}

std::string Place::header_path() const {
  if (type->kind == BACKSTEP_KIND_OPTIONAL) return member_path(path(), "has_value()");
  return member_path(path(), type->kind == BACKSTEP_KIND_VARIANT ? "index()" : "size()");
}

std::string Place::bytes_path(std::size_t first, std::size_t last) const {
  const std::string range =
      std::to_string(first) + (first == last ? "" : ".." + std::to_string(last));
  return member_path(path(), "bytes[" + range + "]");
}

std::optional<Contents> contents_of(const SchemaType& type, Bytes header) {
  const std::uint64_t value = type.kind == BACKSTEP_KIND_ARRAY ? type.count : load_unsigned(header);
  const auto number = static_cast<std::size_t>(value);
  if (type.kind == BACKSTEP_KIND_VARIANT) {
    if (value >= type.count) return std::nullopt;
    return Contents{&type.children[number], 1, number};
  }
  if (value > type.count) return std::nullopt;
  return Contents{&type.children.front(), number};
}

std::uint64_t load_unsigned(Bytes bytes) {
  std::uint64_t number = 0;
  for (std::size_t i = 0; i < bytes.size(); ++i) number |= std::uint64_t{bytes[i]} << (8 * i);
  return number;
}

std::int64_t load_signed(Bytes bytes) {
  const std::size_t unused_bits = 64 - 8 * bytes.size();
  return static_cast<std::int64_t>(load_unsigned(bytes) << unused_bits) >> unused_bits;
}

std::string leaf_text(const SchemaType& type, Bytes leaf) {
  switch (type.kind) {
    case BACKSTEP_KIND_BOOL:
      if (leaf[0] <= 1) return leaf[0] == 1 ? "true" : "false";
      return std::to_string(leaf[0]);
    case BACKSTEP_KIND_INT:
      return std::to_string(load_signed(leaf));
    case BACKSTEP_KIND_UINT:
      return std::to_string(load_unsigned(leaf));
    case BACKSTEP_KIND_FIXED:
      if (type.size == 8) return to_string(Fixed::from_raw(load_signed(leaf)));
      return to_string(Fixed32::from_raw(static_cast<std::int32_t>(load_signed(leaf))));
    case BACKSTEP_KIND_FLOAT:
      return type.size == 8 ? float_text<double>(leaf) : float_text<float>(leaf);
    case BACKSTEP_KIND_STRING:
      return quoted_text(leaf.subspan(type.size));
    default:
      return hex_text(leaf);
  }
}

std::optional<Bytes> StateReader::take_leaf(const SchemaType& type) {
  if (type.kind != BACKSTEP_KIND_STRING) return take(type.size);
  if (rest().size() < type.size) return std::nullopt;
  const std::uint64_t length = load_unsigned(rest().first(type.size));
  if (length > type.count || length > rest().size()) return std::nullopt;
  return take(type.size + static_cast<std::size_t>(length));
}

bool StateReader::skip(const SchemaType& type, std::size_t count) {
  if (type.fixed_size) {
    const std::uint64_t size = std::uint64_t{*type.fixed_size} * count;
    return size <= rest().size() && take(static_cast<std::size_t>(size));
  }
  for (; count > 0; --count) {
    if (!skip_one(type)) return false;
  }
  return true;
}

bool StateReader::skip_one(const SchemaType& type) {
  if (is_leaf(type)) return take_leaf(type).has_value();
  if (type.kind == BACKSTEP_KIND_STRUCT) {
    return std::ranges::all_of(type.children, [&](const auto& member) { return skip(member, 1); });
  }
  const std::optional<Bytes> header = take(type.size);
  const std::optional<Contents> contents = header ? contents_of(type, *header) : std::nullopt;
  return contents && skip(*contents->type, contents->count);
}

}  // namespace backstep
