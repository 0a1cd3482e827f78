#include "sim/state/schema.hpp"

#include <algorithm>
#include <bit>
#include <span>
#include <string_view>
#include <utility>

#include <backstep/containers/stable_sort.hpp>
#include <backstep/detail/codec.hpp>

namespace backstep {
namespace {

constexpr std::uint8_t format_version = 1;

bool has_element(std::uint32_t kind) {
  return kind == BACKSTEP_KIND_ARRAY || kind == BACKSTEP_KIND_VECTOR ||
         kind == BACKSTEP_KIND_OPTIONAL;
}

bool has_fields(std::uint32_t kind) {
  return kind == BACKSTEP_KIND_STRUCT || kind == BACKSTEP_KIND_VARIANT ||
         kind == BACKSTEP_KIND_RECORD;
}

bool is_player_id(const BackstepType& type) {
  return type.kind == BACKSTEP_KIND_UINT && type.size == sizeof(PlayerId) &&
         type.count == BACKSTEP_PLAYER_ID_MARK;
}

/// Builds a tree within Schema's limits, and remembers what was wrong and where.
class TreeBuilder {
 public:
  bool copy(const BackstepType* source, SchemaType& type) {
    if (source == nullptr) return fail("has no type");
    if (!begin(source->kind, source->size, source->count, type)) return false;
    type.is_player_id = is_player_id(*source);
    if (has_element(type.kind) &&
        !add_child(type, "", [&](SchemaType& child) { return copy(source->element, child); })) {
      return false;
    }
    if (has_fields(type.kind) && !copy_fields(*source, type)) return false;
    return finish(type);
  }

  bool decode(Bytes& in, SchemaType& type) {
    std::uint8_t kind = 0;
    std::uint32_t size = 0;
    std::uint32_t count = 0;
    if (!detail::unpack(in, kind) || !detail::unpack(in, size) || !detail::unpack(in, count)) {
      return fail("is cut short");
    }
    if (kind == BACKSTEP_KIND_RECORD) return fail("is a record, which is never stored");
    if (!begin(kind, size, count, type)) return false;
    const auto decode_child = [&](SchemaType& child) { return decode(in, child); };
    if (has_element(kind) && !add_child(type, "", decode_child)) return false;
    for (std::uint32_t i = 0; has_fields(kind) && i < count; ++i) {
      std::uint8_t length = 0;
      if (!detail::unpack(in, length) || in.size() < length) return fail("is cut short");
      const std::string_view name(reinterpret_cast<const char*>(in.data()), length);
      in = in.subspan(length);
      if (!add_child(type, name, decode_child)) return false;
    }
    return finish(type);
  }

  [[nodiscard]] std::string problem() const {
    std::string path;
    for (const std::string_view name : names_) {
      if (!name.empty()) (path += path.empty() ? "" : ".") += name;
    }
    return (path.empty() ? "the root " : "`" + path + "` ") + problem_;
  }

 private:
  bool fail(std::string problem) {
    problem_ = std::move(problem);
    return false;
  }

  bool begin(std::uint32_t kind, std::uint32_t size, std::uint32_t count, SchemaType& type) {
    if (kind < BACKSTEP_KIND_BYTES || kind > BACKSTEP_KIND_RECORD) {
      return fail("has the unknown kind " + std::to_string(kind));
    }
    type.kind = static_cast<BackstepKind>(kind);
    type.size = size;
    type.count = count;
    return true;
  }

  bool add_child(SchemaType& parent, std::string_view name, auto fill) {
    const auto printable = [](char character) { return character >= ' ' && character <= '~'; };
    if (name.size() > Schema::max_name_length || !std::ranges::all_of(name, printable)) {
      return fail("has a field whose name is not at most 255 printable ASCII characters");
    }
    names_.push_back(name);
    if (names_.size() >= Schema::max_depth) return fail("is nested more than 32 deep");
    if (++types_ > Schema::max_types) return fail("is past the limit of 65,536 types");
    if (!fill(parent.children.emplace_back(SchemaType{.name = std::string(name)}))) return false;
    names_.pop_back();
    return true;
  }

  bool copy_fields(const BackstepType& source, SchemaType& type) {
    if (source.count > 0 && source.fields == nullptr) return fail("has a count, but no fields");
    std::vector<BackstepField> fields(source.fields, source.fields + source.count);
    const bool record = type.kind == BACKSTEP_KIND_RECORD;
    if (record) stable_sort(fields, [](auto& a, auto& b) { return a.offset < b.offset; });

    std::size_t end = 0;
    const auto skip_to = [&](std::uint32_t offset) {
      if (offset < end) return fail("has members that overlap, or run past its end");
      const BackstepType gap = BACKSTEP_BYTES(static_cast<std::uint32_t>(offset - end));
      return offset == end ||
             add_child(type, "", [&](SchemaType& child) { return copy(&gap, child); });
    };
    for (const BackstepField& field : fields) {
      if (record && !skip_to(field.offset)) return false;
      const auto copy_child = [&](SchemaType& child) {
        return copy(field.type, child) &&
               (!record || child.fixed_size || fail("varies in size, so cannot be in a record"));
      };
      if (!add_child(type, field.name != nullptr ? field.name : "", copy_child)) return false;
      end = field.offset + type.children.back().fixed_size.value_or(0);
    }
    if (!record) return true;
    type.kind = BACKSTEP_KIND_STRUCT;
    return skip_to(source.size);
  }

  /// Checks a type whose children are done, and gives it its one canonical form.
  bool finish(SchemaType& type) {
    switch (type.kind) {
      case BACKSTEP_KIND_BYTES:
        type.count = 0;
        return set_fixed_size(type, type.size);
      case BACKSTEP_KIND_BOOL:
        return finish_number(type, 1, 1);
      case BACKSTEP_KIND_INT:
      case BACKSTEP_KIND_UINT:
        return finish_number(type, 1, 8);
      case BACKSTEP_KIND_FIXED:
      case BACKSTEP_KIND_FLOAT:
        return finish_number(type, 4, 8);
      case BACKSTEP_KIND_OPTIONAL:
        type.size = type.count = 1;
        return true;
      case BACKSTEP_KIND_VARIANT:
        return type.count > 0 ? check_size(type, 1, 8) : fail("has no alternatives");
      case BACKSTEP_KIND_STRING:
      case BACKSTEP_KIND_VECTOR:
        return check_size(type, 1, 8);
      case BACKSTEP_KIND_ARRAY:
        return finish_array(type);
      default:
        return finish_struct(type);
    }
  }

  bool finish_number(SchemaType& type, std::uint32_t min_size, std::uint32_t max_size) {
    type.count = 0;
    return check_size(type, min_size, max_size) && set_fixed_size(type, type.size);
  }

  bool finish_array(SchemaType& type) {
    type.size = 0;
    const std::optional<std::uint64_t> element_size = type.children.front().fixed_size;
    if (!element_size && type.count > 0) return true;
    return set_fixed_size(type, element_size.value_or(0) * type.count);
  }

  // Dropping the members of no size keeps the cost of a walk in step with the bytes walked.
  bool finish_struct(SchemaType& type) {
    std::erase_if(type.children, [](const SchemaType& member) { return member.fixed_size == 0U; });
    type.size = 0;
    type.count = static_cast<std::uint32_t>(type.children.size());
    std::uint64_t size = 0;
    for (const SchemaType& member : type.children) {
      if (!member.fixed_size) return true;
      size += *member.fixed_size;
    }
    return set_fixed_size(type, size);
  }

  bool check_size(const SchemaType& type, std::uint32_t min_size, std::uint32_t max_size) {
    return (std::has_single_bit(type.size) && type.size >= min_size && type.size <= max_size) ||
           fail("has the size " + std::to_string(type.size) + ", which its kind cannot have");
  }

  bool set_fixed_size(SchemaType& type, std::uint64_t size) {
    type.fixed_size = static_cast<std::size_t>(size);
    return size <= Schema::max_fixed_size || fail("is larger than 1 GiB");
  }

  std::vector<std::string_view> names_;  // The way down to the current type, or the faulty one.
  std::size_t types_ = 1;
  std::string problem_;
};

void append_number(Buffer& out, auto number) {
  out.resize(out.size() + sizeof(number));
  detail::pack(number, out.data() + out.size() - sizeof(number));
}

void append_type(Buffer& out, const SchemaType& type) {
  append_number(out, static_cast<std::uint8_t>(type.kind));
  append_number(out, type.size);
  append_number(out, type.count);
  for (const SchemaType& child : type.children) {
    if (has_fields(type.kind)) {
      append_number(out, static_cast<std::uint8_t>(child.name.size()));
      out.insert(out.end(), child.name.begin(), child.name.end());
    }
    append_type(out, child);
  }
}

}  // namespace

bool SchemaType::operator==(const SchemaType& other) const {
  return kind == other.kind && size == other.size && count == other.count && name == other.name &&
         children == other.children;
}

Expected<Schema> Schema::from(const BackstepType* type) {
  Schema schema;
  if (type == nullptr) return schema;
  schema.root_ = {};
  if (TreeBuilder builder; !builder.copy(type, schema.root_)) {
    return Error{ErrorCode::invalid_argument,
                 "The game's description of its fields is wrong: " + builder.problem() + "."};
  }
  return schema;
}

Expected<Schema> Schema::decode(Bytes encoded) {
  const auto damaged = [](const std::string& problem) {
    return Error{ErrorCode::damaged, "The list of the game's fields is damaged: " + problem + "."};
  };
  if (encoded.empty()) return damaged("it is empty");
  if (encoded.front() != format_version) {
    return Error{ErrorCode::incompatible, "The list of the game's fields is in format " +
                                              std::to_string(encoded.front()) +
                                              ", which this version of Backstep does not read."};
  }
  Schema schema;
  schema.root_ = {};
  Bytes in = encoded.subspan(1);
  if (TreeBuilder builder; !builder.decode(in, schema.root_)) return damaged(builder.problem());
  if (!std::ranges::equal(schema.encode(), encoded)) return damaged("it has stray bytes");
  return schema;
}

Buffer Schema::encode() const {
  Buffer out{format_version};
  append_type(out, root_);
  return out;
}

}  // namespace backstep
