#include "text/state_json.hpp"

#include <algorithm>
#include <array>
#include <cstdio>

#include "base/byte_io.hpp"
#include "base/utf8.hpp"
#include "sim/state/state_visitor.hpp"
#include "text/json_writer.hpp"
#include "text/values.hpp"

namespace backstep {
namespace {

/// JavaScript's Number.MAX_SAFE_INTEGER.
constexpr std::uint64_t max_safe_integer = (std::uint64_t{1} << 53) - 1;

std::string hex_digits(Bytes bytes) {
  std::string text;
  for (const std::uint8_t byte : bytes) {
    std::array<char, 3> digits{};
    std::snprintf(digits.data(), digits.size(), "%02x", byte);
    text += digits.data();
  }
  return text;
}

bool is_list(const SchemaType& type) {
  return type.kind == BACKSTEP_KIND_ARRAY || type.kind == BACKSTEP_KIND_VECTOR;
}

bool is_root_struct(const Place& place) {
  return place.parent == nullptr && place.type->kind == BACKSTEP_KIND_STRUCT;
}

bool fits(const Schema& schema, Bytes state) {
  struct Ignorer final : StateVisitor {
    void leaf(const Place& /*place*/, std::size_t /*offset*/, Bytes /*bytes*/) override {}
  } ignorer;
  return visit_state(schema, state, ignorer);
}

/// Writes a state that fits its schema as the members of an open object. A root that is a struct
/// shares that object with the bytes that follow it.
class FieldWriter final : public StateVisitor {
 public:
  FieldWriter(JsonWriter& json, std::span<const PlayerId> players)
      : json_(json), players_(players) {}

  void enter(const Place& place) override {
    if (is_root_struct(place)) return;
    write_key(place, std::to_string(place.index));
    if (place.type->kind == BACKSTEP_KIND_OPTIONAL) return;
    if (is_list(*place.type)) return json_.begin_array();
    json_.begin_object();
  }

  void leave(const Place& place) override {
    if (is_root_struct(place) || place.type->kind == BACKSTEP_KIND_OPTIONAL) return;
    if (is_list(*place.type)) return json_.end_array();
    json_.end_object();
  }

  void header(const Place& place, std::size_t /*offset*/, Bytes bytes) override {
    if (place.type->kind == BACKSTEP_KIND_OPTIONAL && bytes[0] == 0) json_.null();
    if (place.type->kind != BACKSTEP_KIND_VARIANT) return;
    json_.key("index").integer(static_cast<std::int64_t>(load_unsigned(bytes)));
  }

  void leaf(const Place& place, std::size_t offset, Bytes bytes) override {
    const SchemaType& type = *place.type;
    if (type.kind == BACKSTEP_KIND_BYTES) return write_undescribed(place, offset, bytes);
    write_key(place, std::to_string(place.index));
    if (type.kind == BACKSTEP_KIND_STRING) return write_string(bytes.subspan(type.size));
    if (is_player_id(type, bytes)) return json_.string(player_text(PlayerId{load_unsigned(bytes)}));
    write_number(leaf_text(type, bytes));
  }

 private:
  /// Writes nothing where a value has no key. `fallback` is for a struct's member without a name.
  void write_key(const Place& place, const std::string& fallback) {
    const SchemaType* const parent = place.parent != nullptr ? place.parent->type : nullptr;
    if (parent == nullptr || parent->kind == BACKSTEP_KIND_VARIANT) {
      json_.key("value");
    } else if (parent->kind == BACKSTEP_KIND_STRUCT) {
      json_.key(place.type->name.empty() ? fallback : place.type->name);
    }
  }

  void write_undescribed(const Place& place, std::size_t offset, Bytes bytes) {
    const std::string range = Place{place.type}.bytes_path(offset, offset + bytes.size() - 1);
    if (place.parent == nullptr) {
      json_.key(range);
    } else {
      write_key(place, range);
    }
    json_.string(hex_digits(bytes));
  }

  void write_string(Bytes characters) {
    const std::string_view text = text_of(characters);
    if (utf8_prefix(text) == text) return json_.string(text);
    json_.embed(R"({"bytes": ")" + hex_digits(characters) + R"("})");
  }

  void write_number(const std::string& text) {
    if (text.ends_with("nan") || text.ends_with("inf")) return json_.string(text);
    json_.embed(text);
  }

  [[nodiscard]] bool is_player_id(const SchemaType& type, Bytes bytes) const {
    if (type.is_player_id) return true;
    if (type.kind != BACKSTEP_KIND_UINT && type.kind != BACKSTEP_KIND_INT) return false;
    const std::uint64_t number = load_unsigned(bytes);
    return number > max_safe_integer && std::ranges::count(players_, PlayerId{number}) > 0;
  }

  JsonWriter& json_;
  std::span<const PlayerId> players_;
};

}  // namespace

Expected<std::string> state_json(const Schema& schema, Bytes state,
                                 std::span<const PlayerId> players) {
  if (!fits(schema, state)) {
    return Error{ErrorCode::game_failed, "the state does not fit the game's description of it"};
  }
  JsonWriter json;
  FieldWriter fields(json, players);
  json.begin_object();
  visit_state(schema, state, fields);
  json.end_object();
  return json.text();
}

}  // namespace backstep
