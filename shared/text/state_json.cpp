#include "text/state_json.hpp"

#include <array>
#include <cstdio>
#include <utility>

#include "base/byte_io.hpp"
#include "base/utf8.hpp"
#include "sim/state/state_visitor.hpp"
#include "text/values.hpp"

namespace backstep {
namespace {

std::string quote(std::string_view text) { return '"' + printable(text) + '"'; }

std::string quoted_hex(Bytes bytes) {
  std::string text = "\"";
  for (const std::uint8_t byte : bytes) {
    std::array<char, 3> digits{};
    std::snprintf(digits.data(), digits.size(), "%02x", byte);
    text += digits.data();
  }
  return text + '"';
}

std::string leaf_json(const SchemaType& type, Bytes leaf) {
  if (type.kind == BACKSTEP_KIND_BYTES) return quoted_hex(leaf);
  if (type.kind == BACKSTEP_KIND_STRING) {
    const Bytes characters = leaf.subspan(type.size);
    const std::string_view text = text_of(characters);
    if (utf8_prefix(text) == text) return quote(text);
    return "{\"bytes\": " + quoted_hex(characters) + "}";
  }
  const std::string text = leaf_text(type, leaf);
  return text.ends_with("nan") || text.ends_with("inf") ? quote(text) : text;
}

bool is_list(const SchemaType& type) {
  return type.kind == BACKSTEP_KIND_ARRAY || type.kind == BACKSTEP_KIND_VECTOR;
}

/// Writes the text itself, since a JSON library would put fixed-point numbers through a double.
/// The whole is one object, which a root that is a struct shares with the bytes that follow it.
class JsonWriter final : public StateVisitor {
 public:
  JsonWriter() { open('{'); }

  std::string finish() {
    close('}');
    return std::move(text_);
  }

  void enter(const Place& place) override {
    if (is_root_struct(place)) return;
    begin_value(place, std::to_string(place.index));
    if (place.type->kind != BACKSTEP_KIND_OPTIONAL) open(is_list(*place.type) ? '[' : '{');
  }

  void leave(const Place& place) override {
    if (is_root_struct(place) || place.type->kind == BACKSTEP_KIND_OPTIONAL) return;
    close(is_list(*place.type) ? ']' : '}');
  }

  void header(const Place& place, std::size_t /*offset*/, Bytes bytes) override {
    if (place.type->kind == BACKSTEP_KIND_OPTIONAL && bytes[0] == 0) text_ += "null";
    if (place.type->kind != BACKSTEP_KIND_VARIANT) return;
    begin_member("index");
    text_ += std::to_string(load_unsigned(bytes));
  }

  void leaf(const Place& place, std::size_t offset, Bytes bytes) override {
    if (place.type->kind == BACKSTEP_KIND_BYTES) {
      const std::string range = Place{}.bytes_path(offset, offset + bytes.size() - 1);
      place.parent == nullptr ? begin_member(range) : begin_value(place, range);
    } else {
      begin_value(place, std::to_string(place.index));
    }
    text_ += leaf_json(*place.type, bytes);
  }

 private:
  static bool is_root_struct(const Place& place) {
    return place.parent == nullptr && place.type->kind == BACKSTEP_KIND_STRUCT;
  }

  /// `fallback` is the key for a struct's member that has no name.
  void begin_value(const Place& place, const std::string& fallback) {
    const SchemaType* const parent = place.parent != nullptr ? place.parent->type : nullptr;
    if (parent == nullptr || parent->kind == BACKSTEP_KIND_VARIANT) return begin_member("value");
    if (is_list(*parent)) return begin_item();
    if (parent->kind != BACKSTEP_KIND_STRUCT) return;
    begin_member(place.type->name.empty() ? fallback : place.type->name);
  }

  void begin_member(std::string_view key) {
    begin_item();
    text_ += quote(key) + ": ";
  }

  void begin_item() {
    if (!std::exchange(empty_, false)) text_ += ',';
    new_line();
  }

  void open(char bracket) {
    text_ += bracket;
    ++depth_;
    empty_ = true;
  }

  void close(char bracket) {
    --depth_;
    if (!std::exchange(empty_, false)) new_line();
    text_ += bracket;
  }

  void new_line() { (text_ += '\n').append(2 * depth_, ' '); }

  std::string text_;
  std::size_t depth_ = 0;
  bool empty_ = true;  ///< Whether the innermost open bracket holds nothing yet.
};

}  // namespace

Expected<std::string> state_json(const Schema& schema, Bytes state) {
  JsonWriter writer;
  if (visit_state(schema, state, writer)) return writer.finish();
  return Error{ErrorCode::game_failed, "the state does not fit the game's description of it"};
}

}  // namespace backstep
