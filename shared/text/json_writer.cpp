#include "text/json_writer.hpp"

#include <rapidjson/prettywriter.h>
#include <rapidjson/stringbuffer.h>

#include "text/values.hpp"

namespace backstep {
namespace {

constexpr unsigned indent_width = 2;

}  // namespace

struct JsonWriter::Output {
  rapidjson::StringBuffer buffer;
  rapidjson::PrettyWriter<rapidjson::StringBuffer> writer{buffer};
  std::size_t depth = 0;
};

JsonWriter::JsonWriter() : output_(std::make_unique<Output>()) {
  output_->writer.SetIndent(' ', indent_width);
}

JsonWriter::~JsonWriter() = default;

void JsonWriter::begin_object() {
  output_->writer.StartObject();
  ++output_->depth;
}

void JsonWriter::end_object() {
  output_->writer.EndObject();
  --output_->depth;
}

void JsonWriter::begin_array() {
  output_->writer.StartArray();
  ++output_->depth;
}

void JsonWriter::end_array() {
  output_->writer.EndArray();
  --output_->depth;
}

JsonWriter& JsonWriter::key(std::string_view name) {
  string(name);
  return *this;
}

void JsonWriter::null() { output_->writer.Null(); }

void JsonWriter::integer(std::int64_t value) { output_->writer.Int64(value); }

// RapidJSON's own escaping gives up halfway through a text that is not UTF-8.
void JsonWriter::string(std::string_view text) {
  const std::string quoted = '"' + printable(text) + '"';
  output_->writer.RawValue(quoted.data(), quoted.size(), rapidjson::kStringType);
}

void JsonWriter::embed(std::string_view json) {
  std::string indented;
  for (const char character : json.substr(0, json.find_last_not_of(" \t\r\n") + 1)) {
    indented += character;
    // A string cannot hold a bare line break, so this changes no value.
    if (character == '\n') indented.append(output_->depth * indent_width, ' ');
  }
  // The type only serves RapidJSON's check that a key is a string.
  output_->writer.RawValue(indented.data(), indented.size(), rapidjson::kObjectType);
}

std::string JsonWriter::text() const {
  return {output_->buffer.GetString(), output_->buffer.GetSize()};
}

}  // namespace backstep
