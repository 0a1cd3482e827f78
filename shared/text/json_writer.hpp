#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

namespace backstep {

/// Writes one indented JSON value, piece by piece, so that no number passes through a double. In an
/// object, each value follows a key(). Keys and strings may hold any bytes: they come out in ASCII,
/// with U+FFFD for what is not UTF-8.
class JsonWriter {
 public:
  JsonWriter();
  ~JsonWriter();

  void begin_object();
  void end_object();
  void begin_array();
  void end_array();

  /// Returns this writer, for the member's value: `json.key("seat").integer(2)`.
  JsonWriter& key(std::string_view name);

  void null();
  void integer(std::int64_t value);
  void string(std::string_view text);
  /// A value that is valid JSON already, which is not checked. Only its indentation changes.
  void embed(std::string_view json);

  /// All that has been written, with no line break at its end.
  [[nodiscard]] std::string text() const;

 private:
  struct Output;

  std::unique_ptr<Output> output_;
};

}  // namespace backstep
