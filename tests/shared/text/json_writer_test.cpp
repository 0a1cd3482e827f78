#include "text/json_writer.hpp"

#include <gtest/gtest.h>

namespace backstep {
namespace {

using namespace std::string_view_literals;

TEST(JsonWriter, WritesAnyBytesAsAscii) {
  JsonWriter json;
  json.begin_object();
  json.key("caf\xc3\xa9").string("\"\0\n\x7f \xff \xf0\x9f\x8e\xae \xc3"sv);
  json.end_object();
  EXPECT_EQ(json.text(), R"({
  "caf\u00e9": "\"\u0000\n\u007f \ufffd \ud83c\udfae \ufffd"
})");
}

TEST(JsonWriter, EmbedsJsonAtItsOwnDepthWithEveryDigit) {
  JsonWriter json;
  json.begin_object();
  json.key("results").begin_array();
  json.embed("{\n  \"x\": 2147483647.9999999998,\n  \"text\": \"a\\nb\"\n}\n");
  json.null();
  json.integer(INT64_MIN);
  json.end_array();
  json.key("last").embed("[\n  1\n]");
  json.end_object();
  EXPECT_EQ(json.text(), R"({
  "results": [
    {
      "x": 2147483647.9999999998,
      "text": "a\nb"
    },
    null,
    -9223372036854775808
  ],
  "last": [
    1
  ]
})");
}

}  // namespace
}  // namespace backstep
