#include "sim/state/schema.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <random>
#include <string>
#include <vector>

#include <gtest/gtest.h>

#include "sim/state/diff.hpp"
#include "sim/state/state_visitor.hpp"
#include "tests/support/sample_world.hpp"

extern "C" const BackstepType ported_state;

namespace backstep {
namespace {

using sample::make_world;
using sample::World;
using Fields = std::vector<FieldDiff>;

template <class T>
Schema schema_of() {
  return *Schema::from(type_of<T>());
}

template <class T>
Fields diff(const T& a, const T& b) {
  return diff_states(schema_of<T>(), serialize(a), serialize(b), 100).fields;
}

std::string refusal(const BackstepType& type) { return Schema::from(&type).error().message; }

/// Records the path of every byte, and whether it belongs to a length, flag or index.
struct ByteMap : StateVisitor {
  std::vector<std::string> paths;
  std::vector<bool> shapes;
  int depth = 0;

  void enter(const Place& /*place*/) override { ++depth; }
  void leave(const Place& /*place*/) override { --depth; }
  void header(const Place& place, std::size_t offset, Bytes bytes) override {
    add(place.header_path(), offset, bytes, true);
  }
  void leaf(const Place& place, std::size_t offset, Bytes bytes) override {
    add(place.path(), offset, bytes, place.type->kind == BACKSTEP_KIND_STRING);
    if (place.type->kind != BACKSTEP_KIND_BYTES) return;
    for (std::size_t at = offset; at < paths.size(); ++at) paths[at] = place.bytes_path(at, at);
  }
  void add(const std::string& path, std::size_t offset, Bytes bytes, bool shape) {
    EXPECT_EQ(offset, paths.size());
    paths.resize(offset + bytes.size(), path);
    shapes.resize(offset + bytes.size(), shape);
  }
};

std::string visited_path(const Schema& schema, Bytes state, std::size_t offset) {
  ByteMap map;
  visit_state(schema, state, map);
  return map.paths.at(offset);
}

TEST(Schema, KeepsItsStoredForm) {
  struct State {
    InlineVector<std::int16_t, 300> v;
    sample::Stop nothing;
    BACKSTEP_FIELDS(v, nothing);
  };
  const Buffer expected{1,                                    // format
                        8, 0,   0,  0, 0, 1, 0, 0,  0,        // a struct of one
                        1, 'v', 10, 2, 0, 0, 0, 44, 1, 0, 0,  // v, a vector of 300
                        3, 2,   0,  0, 0, 0, 0, 0,  0};       // of int16
  EXPECT_EQ(schema_of<State>().encode(), expected);
}

TEST(Schema, MarkingAPlayerIdChangesNeitherItsStoredFormNorWhatItEquals) {
  struct Marked {
    std::optional<PlayerId> winner;
    BACKSTEP_FIELDS(winner);
  };
  struct Plain {
    std::optional<std::uint64_t> winner;
    BACKSTEP_FIELDS(winner);
  };
  const Schema marked = schema_of<Marked>();
  const Schema plain = schema_of<Plain>();
  EXPECT_TRUE(marked.root().children[0].children[0].is_player_id);
  EXPECT_FALSE(plain.root().children[0].children[0].is_player_id);
  EXPECT_EQ(marked.encode(), plain.encode());
  EXPECT_EQ(marked, plain);
  EXPECT_EQ(describe_mismatch(marked, plain), std::nullopt);
  EXPECT_EQ(Schema::from(&backstep_player_id)->encode(), Schema::from(&backstep_uint64)->encode());
}

TEST(Schema, DecodesWhatItEncodedAndSurvivesDamage) {
  const Schema schema = schema_of<World>();
  const Buffer encoded = schema.encode();
  const Buffer state = serialize(make_world(1));
  const Buffer other = serialize(make_world(2));
  EXPECT_EQ(*Schema::decode(encoded), schema);
  EXPECT_EQ(*Schema::decode(Schema().encode()), *Schema::from(nullptr));
  for (std::size_t at = 0; at < encoded.size(); ++at) {
    ASSERT_FALSE(Schema::decode(Bytes(encoded).first(at)));
    Buffer damaged = encoded;
    damaged[at] ^= static_cast<std::uint8_t>(1 << (at % 8));
    if (const Expected<Schema> decoded = Schema::decode(damaged)) {
      ASSERT_NE(decoded->encode(), schema.encode());
      ASSERT_TRUE(describe_mismatch(schema, *decoded));
      ASSERT_GT(diff_states(*decoded, state, other, 2).total, 0U);
    }
  }
}

TEST(Schema, RefusesAFaultyDescriptionAndSaysWhere) {
  const BackstepType odd{BACKSTEP_KIND_INT, 3};
  const BackstepField fields[]{BACKSTEP_FIELD("score", &odd)};
  EXPECT_EQ(refusal(BACKSTEP_STRUCT(fields)),
            "The game's description of its fields is wrong: `score` has the size 3, which its kind "
            "cannot have.");

  const auto says = [](const BackstepType& type, const char* text) {
    return refusal(type).find(text) != std::string::npos;
  };
  const BackstepType cycle = BACKSTEP_OPTIONAL(&cycle);
  const BackstepField overlapping[]{{"a", &backstep_int32, 0}, {"b", &backstep_int32, 2}};
  const BackstepField forged[]{BACKSTEP_FIELD("a\nb", &backstep_bool)};
  EXPECT_TRUE(says(cycle, "nested more than 32 deep"));
  EXPECT_TRUE(says(BACKSTEP_ARRAY(nullptr, 1), "has no type"));
  EXPECT_TRUE(says(BACKSTEP_ARRAY(&backstep_int64, UINT32_MAX), "larger than 1 GiB"));
  EXPECT_TRUE(says(BACKSTEP_RECORD(double, overlapping), "overlap"));
  EXPECT_TRUE(says(BACKSTEP_STRUCT(forged), "printable"));

  std::array<BackstepField, 300> many{};
  std::array<BackstepField, 300> few{};
  const BackstepType inner{BACKSTEP_KIND_STRUCT, 0, 300, nullptr, few.data()};
  few.fill(BACKSTEP_FIELD("x", &backstep_bool));
  many.fill(BACKSTEP_FIELD("y", &inner));
  EXPECT_TRUE(says({BACKSTEP_KIND_STRUCT, 0, 300, nullptr, many.data()}, "65,536"));
}

template <class Health, std::size_t count = 2>
struct Squad {
  struct Member {
    bool alive;
    Health health;
    BACKSTEP_FIELDS(alive, health);
  };
  std::array<Member, count> players;
  BACKSTEP_FIELDS(players);
};

TEST(Schema, NamesTheFirstFieldThatDiffersAndIgnoresLayout) {
  struct Xy {
    std::int8_t x;
    std::int64_t y;
    BACKSTEP_FIELDS(x, y);
  };
  struct XyDeclaredBackwards {
    std::int64_t y;
    std::int8_t x;
    BACKSTEP_FIELDS(x, y);
  };
  struct Yx {
    std::int8_t x;
    std::int64_t y;
    BACKSTEP_FIELDS(y, x);
  };
  struct X {
    std::int8_t x;
    BACKSTEP_FIELDS(x);
  };
  EXPECT_EQ(schema_of<Xy>().encode(), schema_of<XyDeclaredBackwards>().encode());
  EXPECT_EQ(describe_mismatch(schema_of<Xy>(), schema_of<XyDeclaredBackwards>()), std::nullopt);
  EXPECT_EQ(describe_mismatch(schema_of<Xy>(), schema_of<Yx>()),
            "`x` is here where the other side has `y`");
  EXPECT_EQ(describe_mismatch(schema_of<Xy>(), schema_of<X>()),
            "`y` is here, but not on the other side");
  EXPECT_EQ(describe_mismatch(schema_of<X>(), schema_of<Yx>()),
            "`y` is on the other side, but not here");
  EXPECT_EQ(describe_mismatch(schema_of<Squad<std::int32_t>>(), schema_of<Squad<std::int64_t>>()),
            "`players[].health` is int32 here, but int64 on the other side");
  EXPECT_EQ(describe_mismatch(schema_of<Squad<Fixed>>(), schema_of<Squad<Fixed, 3>>()),
            "`players` is an array of 2 here, but an array of 3 on the other side");
}

TEST(Diff, GivesPathsDecimalValuesAndDistances) {
  World a{};
  a.units.insert({.order = sample::Move{}});
  World b = a;
  b.players[3].position.x = Fixed::from_raw(-(std::int64_t{1} << 31));
  b.players[3].name = "a\"\n";
  std::get<1>(b.units.begin()->order).run = true;
  EXPECT_EQ(diff(a, a), Fields{});
  EXPECT_EQ(diff(a, b), (Fields{{"players[3].position.x", "0", "-0.5", 1U << 31, "lsb"},
                                {"players[3].name", R"("")", R"("a\x22\x0a")"},
                                {"units[0].order<1>.run", "false", "true", 1, "lsb"}}));
  const StateDiff limited = diff_states(schema_of<World>(), serialize(a), serialize(b), 1);
  EXPECT_EQ(limited.fields.size(), 1U);
  EXPECT_EQ(limited.total, 3U);
  EXPECT_EQ(diff(INT64_MIN, INT64_MAX).at(0).distance, UINT64_MAX);
}

TEST(Diff, StaysInStepPastContainersOfDifferentShapes) {
  World a{};
  World b{};
  a.players[0].respawn = Tick{9};
  a.waves = {1, 2};
  b.waves = {1, 5, 6, 7};
  a.units.insert({.order = sample::Move{}});
  b.units.insert({});
  b.units.insert({});
  b.leader = Seat{2};
  EXPECT_EQ(diff(a, b), (Fields{{"players[0].respawn.has_value()", "true", "false", 1, "lsb"},
                                {"waves.size()", "2", "4", 2, "lsb"},
                                {"waves[1]", "2", "5", 3, "lsb"},
                                {"units.size()", "1", "2", 1, "lsb"},
                                {"units[0].order.index()", "1", "0", 1, "lsb"},
                                {"leader", "0", "2", 2, "lsb"}}));
}

TEST(Diff, NamesExactlyTheFieldOfAnyFlippedBit) {
  const Schema schema = schema_of<World>();
  const Buffer state = serialize(make_world(5));
  ASSERT_GT(state.size(), 1100U);
  ByteMap map;
  ASSERT_TRUE(visit_state(schema, state, map));
  ASSERT_EQ(map.paths.size(), state.size());
  for (std::size_t at = 0; at < state.size(); ++at) {
    Buffer flipped = state;
    flipped[at] ^= static_cast<std::uint8_t>(1 << (at % 8));
    const StateDiff found = diff_states(schema, state, flipped, 1);
    ASSERT_EQ(found.fields.at(0).path, map.paths[at]);
    ASSERT_TRUE(map.shapes[at] || found.total == 1) << map.paths[at];
  }
}

TEST(Diff, GarbageDiffersExactlyWhenItsBytesDo) {
  std::mt19937 random(6);
  const Schema schema = schema_of<World>();
  const Buffer state = serialize(make_world(6));
  const auto mangle = [&] {
    Buffer bytes = state;
    for (auto count = random() % 3; count > 0; --count) {
      bytes[random() % bytes.size()] = static_cast<std::uint8_t>(random());
    }
    if (random() % 3 == 0) bytes.resize(random() % (2 * bytes.size()), 0xff);
    return bytes;
  };
  for (int i = 0; i < 500; ++i) {
    const Buffer a = mangle();
    const Buffer b = mangle();
    const StateDiff found = diff_states(schema, a, b, 8);
    ASSERT_EQ(found.total == 0, a == b);
    ASSERT_EQ(found.total, diff_states(schema, b, a, 0).total);
    for (const FieldDiff& field : found.fields) {
      ASSERT_TRUE(std::ranges::all_of(field.path + field.a + field.b,
                                      [](char c) { return c >= ' ' && c <= '~'; }));
    }
    ByteMap map;
    visit_state(schema, a, map);
    ASSERT_EQ(map.paths.size(), a.size());
    ASSERT_EQ(map.depth, 0);
  }
}

TEST(Diff, GivesUlpForFloatsAndByteRangesWhereUndescribed) {
  const Schema schema = *Schema::from(&ported_state);
  Buffer a(8 + 24 + 4);
  a[4] = 1;
  Buffer b = a;
  const auto put = [](Buffer& state, std::size_t offset, auto value) {
    std::memcpy(&state[offset], &value, sizeof(value));
  };
  put(b, 13, std::uint16_t{0xbeef});
  put(a, 16, 0.1);
  put(b, 16, std::nextafter(0.1, 1.0));
  put(b, 24, -0.0F);
  b[33] = 7;
  b.push_back(9);
  EXPECT_EQ(diff_states(schema, a, b, 9).fields,
            (Fields{{"ships[0].bytes[13..14]", "0000", "efbe"},
                    {"ships[0].heading", "0.1", "0.10000000000000002", 1, "ulp"},
                    {"ships[0].speed", "0", "-0", 1, "ulp"},
                    {"bytes[33]", "00", "07"},
                    {"bytes[36]", "", "09"}}));
  EXPECT_EQ(visited_path(schema, a, 33), "bytes[33]");
  EXPECT_EQ(diff_states(Schema(), a, b, 1).fields.at(0).path, "bytes[13..14]");
}

TEST(Diff, NamesAValueThatIsInNoField) {
  const Schema number = schema_of<std::uint8_t>();
  EXPECT_EQ(diff_states(number, Buffer{1}, Buffer{2}, 1).fields.at(0).path, "value");
  EXPECT_EQ(visited_path(number, Buffer{1}, 0), "value");
  EXPECT_EQ(visited_path(schema_of<std::optional<std::uint8_t>>(), Buffer{1, 7}, 1), "value");
}

TEST(Diff, SpendsNoTimeOnBillionsOfEmptyElements) {
  const BackstepType many = BACKSTEP_VECTOR(type_of<sample::Stop>(), 4, UINT32_MAX);
  const BackstepType rows = BACKSTEP_ARRAY(&many, 1000);
  const Schema schema = *Schema::from(&rows);
  EXPECT_EQ(diff_states(schema, Buffer(4000, 0xff), Buffer(4000, 0xfe), 0).total, 1000U);
  EXPECT_EQ(visited_path(schema, Buffer(4000, 0xff), 3999), "[999].size()");
}

}  // namespace
}  // namespace backstep
