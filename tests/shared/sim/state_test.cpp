#include <algorithm>
#include <bit>
#include <cstring>
#include <map>
#include <memory>
#include <numeric>
#include <random>
#include <ranges>
#include <vector>

#include <gtest/gtest.h>

#include <backstep/game/input.hpp>
#include <backstep/state_hash.hpp>

#include "tests/support/sample_world.hpp"

namespace backstep {
namespace {

using sample::make_world;
using sample::World;

struct Padded {
  std::uint8_t a;
  std::uint32_t b;
  std::uint16_t c;
  bool d;
  BACKSTEP_FIELDS(a, b, c, d);
};

struct Swapped {
  std::uint8_t first, second;
  BACKSTEP_FIELDS(second, first);
};

struct Derived : Padded {};

static_assert(Listed<Padded> && Listed<const Padded> && !Listed<Derived> && !Listed<int>);
static_assert(max_serialized_size<Padded> == 8 && has_fixed_serialized_size<Padded>);
static_assert(max_serialized_size<sample::Stop> == 0 && !has_fixed_serialized_size<World>);
static_assert(type_of<char>()->kind == BACKSTEP_KIND_UINT);
static_assert(std::is_trivially_copyable_v<World>);
static_assert(std::ranges::forward_range<const Pool<int, 3>>);

TEST(Fields, GivesReferencesAndNamesInTheOrderOfTheList) {
  Swapped value{1, 2};
  std::get<0>(fields_of(value)) = 9;
  EXPECT_EQ(value.second, 9);
  EXPECT_STREQ(field_names<Swapped>[0], "second");
  EXPECT_EQ(serialize(value), (Buffer{9, 1}));
}

TEST(Fields, TakeSixtyFourMembersInALocalStruct) {
#define EIGHT(x) x##0, x##1, x##2, x##3, x##4, x##5, x##6, x##7
#define ALL EIGHT(a), EIGHT(b), EIGHT(c), EIGHT(d), EIGHT(e), EIGHT(f), EIGHT(g), EIGHT(h)
  struct Wide {
    std::uint8_t ALL;
    BACKSTEP_FIELDS(ALL);
  };
  Wide wide{};
  wide.h7 = 5;
  EXPECT_EQ(serialize(wide).at(63), 5);
  EXPECT_STREQ(field_names<Wide>[63], "h7");
}

TEST(Serialize, WritesTheDocumentedBytes) {
  EXPECT_EQ(serialize(Padded{1, 0x05040302, 0x0706, true}), (Buffer{1, 2, 3, 4, 5, 6, 7, 1}));
  EXPECT_EQ(serialize(InlineVector<std::uint8_t, 256>{7, 8}), (Buffer{2, 0, 7, 8}));
  EXPECT_EQ(serialize(InlineString<9>("hi")), (Buffer{2, 'h', 'i'}));
  EXPECT_EQ(serialize(std::optional<std::int8_t>(-1)), (Buffer{1, 255}));
  EXPECT_EQ(serialize(std::variant<sample::Stop, Seat>(Seat{4})), (Buffer{1, 4}));
  EXPECT_EQ(serialize(Fixed32::from_raw(0x18000)), (Buffer{0, 0x80, 1, 0}));
  Pool<std::uint8_t, 9> pool;
  const auto first = pool.insert(7);
  pool.insert(8);
  pool.erase(first);
  EXPECT_EQ(serialize(pool), (Buffer{2, 1, 0, 0, 0, 0, 1, 0, 0, 0, 1, 8}));
}

template <class T>
void expect_members_in_a_row() {
  auto value = std::make_unique<T>();  // Alone on the heap, where a sanitizer sees any overreach.
  auto* const bytes = reinterpret_cast<std::uint8_t*>(value.get());
  std::iota(bytes, bytes + sizeof(T), std::uint8_t{1});
  Buffer expected;
  const auto append = [&](const auto& member) {
    std::ranges::copy(serialize(member), std::back_inserter(expected));
  };
  std::apply([&](const auto&... members) { (append(members), ...); }, fields_of(*value));
  EXPECT_EQ(serialize(*value), expected);
}

template <class A, class B, class C, class D>
struct Layouts {
  struct Forward {
    A a;
    B b;
    C c;
    alignas(2 * alignof(D)) D d;
    BACKSTEP_FIELDS(a, b, c, d);
  };
  struct Shuffled {
    A a;
    B b;
    C c;
    D d;
    BACKSTEP_FIELDS(c, d, a, b);
  };

  static void check() {
    expect_members_in_a_row<Forward>();
    expect_members_in_a_row<Shuffled>();
  }
};

TEST(Serialize, PacksAStructAsItsMembersWhateverItsLayout) {
  using Three = std::array<char, 3>;
  Layouts<char, std::int64_t, char, Vec3>::check();
  Layouts<Vec2, Three, std::int32_t, char>::check();
  Layouts<Three, std::int64_t, std::int32_t, char>::check();
  Layouts<Fixed, Fixed, Vec2, Fixed>::check();
  Layouts<char, sample::Stop, Three, Swapped>::check();
  Layouts<char, std::array<Vec3, 20>, char, Fixed32>::check();
}

TEST(Serialize, WritesNothingWhereTheValueDoesNotFit) {
  const InlineVector<std::uint8_t, 100> vector{1, 2, 3};
  Buffer out(4, 9);
  EXPECT_EQ(serialize(vector, MutableBytes(out).first(3)), 4U);
  EXPECT_EQ(out, Buffer(4, 9));
  EXPECT_EQ(serialize(vector, out), 4U);
  EXPECT_EQ(out, (Buffer{3, 1, 2, 3}));
}

TEST(Serialize, ALoadedWorldBehavesAsTheOriginal) {
  World loaded = make_world(1000);
  for (std::uint64_t seed = 0; seed < 50; ++seed) {
    World world = make_world(seed);
    ASSERT_TRUE(deserialize(serialize(world), loaded));
    ASSERT_EQ(loaded.units.size(), world.units.size());
    EXPECT_EQ(loaded.random.next(), world.random.next());
    for (int i = 0; i < 75; ++i) ASSERT_EQ(loaded.units.insert({}), world.units.insert({}));
    EXPECT_EQ(serialize(loaded), serialize(world));
  }
}

TEST(Serialize, PaddingAndUnusedSlotsNeverReachTheHash) {
  std::array<Padded, 3> dirty{};
  std::memset(dirty.data(), 0xab, sizeof(dirty));
  for (Padded& padded : dirty) fields_of(padded) = std::tuple(0, 0, 0, false);
  EXPECT_EQ(state_hash(serialize(dirty)), state_hash(serialize(std::array<Padded, 3>{})));

  World used = make_world(7);
  used.waves.resize(300);
  std::ranges::fill(used.waves, -1);
  const Buffer bytes = serialize(make_world(8));
  ASSERT_TRUE(deserialize(bytes, used));
  EXPECT_EQ(state_hash(serialize(used)), state_hash(bytes));
}

TEST(Serialize, RefusesWhatNoValueIsSerializedTo) {
  const auto loads = []<class T>(T value, const Buffer& bytes) {
    return deserialize(bytes, value);
  };
  EXPECT_FALSE(loads(Padded{}, {1, 2, 3, 4, 5, 6, 7, 2}));
  EXPECT_FALSE(loads(std::array<bool, 2>{}, {1, 2}));
  EXPECT_FALSE(loads(InlineVector<char, 2>{}, {3, 1, 2, 3}));
  EXPECT_FALSE(loads(std::optional<char>{}, {2, 1}));
  EXPECT_FALSE(loads(std::variant<char, bool>{}, {2, 1}));
  EXPECT_TRUE(loads(Pool<char, 1>{}, {1, 1, 0, 0, 0, 0}));
  EXPECT_FALSE(loads(Pool<char, 1>{}, {1, 0, 0, 0, 0, 0}));
  EXPECT_FALSE(loads(Pool<char, 1>{}, {2, 1, 0, 0, 0, 0, 1, 0, 0, 0, 0}));

  Buffer bytes = serialize(make_world(3));
  World world{};
  for (std::size_t size = 0; size < bytes.size(); ++size) {
    ASSERT_FALSE(deserialize(Bytes(bytes).first(size), world));
  }
  bytes.push_back(0);
  EXPECT_FALSE(deserialize(bytes, world));
}

TEST(Serialize, RefusesABadBoolAnywhereInALongRow) {
  std::array<bool, 70> flags{};
  for (std::size_t at = 0; at < flags.size(); ++at) {
    Buffer bytes(flags.size());
    bytes[at] = 1;
    ASSERT_TRUE(deserialize(bytes, flags));
    EXPECT_EQ(serialize(flags), bytes);
    bytes[at] = static_cast<std::uint8_t>(2 << at % 7);
    EXPECT_FALSE(deserialize(bytes, flags)) << at;
  }
}

TEST(Serialize, WhateverLoadsIsSerializedBackToTheSameBytes) {
  std::mt19937 random(1);
  const Buffer original = serialize(make_world(4));
  World world{};
  int loaded = 0;
  for (int i = 0; i < 2000; ++i) {
    Buffer bytes = original;
    bytes[random() % bytes.size()] = static_cast<std::uint8_t>(random());
    const bool valid = deserialize(bytes, world);
    ASSERT_EQ(serialize(world) == bytes, valid);
    loaded += valid ? 1 : 0;
  }
  EXPECT_GT(loaded, 1000);
  EXPECT_LT(loaded, 2000);
}

TEST(Serialize, HandlesSixteenMebibytesWithoutTheStack) {
  struct Huge {
    std::optional<std::array<std::uint8_t, 10 << 20>> map;
    InlineVector<Padded, 200000> rows;
    Pool<sample::Unit, 100000> units;
    BACKSTEP_FIELDS(map, rows, units);
  };
  const auto huge = std::make_unique<Huge>();
  const auto loaded = std::make_unique<Huge>();
  huge->map.emplace().back() = 3;
  huge->rows.resize(200000);
  const auto handle = huge->units.insert({.health = 5});
  ASSERT_TRUE(deserialize(serialize(*huge), *loaded));
  EXPECT_EQ(loaded->map->back(), 3);
  EXPECT_EQ(loaded->units.find(handle)->health, 5);
}

TEST(OneShots, AreFoundInEitherKindOfArray) {
  struct Input {
    Press plain[2];
    std::array<Press, 2> standard;
    BACKSTEP_FIELDS(plain, standard);
  };
  const Input pressed{{false, true}, {false, true}};
  Input input{};
  merge_one_shots(pressed, input);
  EXPECT_EQ(serialize(input), serialize(pressed));
  EXPECT_TRUE(clear_one_shots(input));
  EXPECT_EQ(serialize(input), serialize(Input{}));
}

TEST(InlineVector, ReportsBeingFullOrEmptyAndChangesNothing) {
  using Vector = InlineVector<int, 3>;
  Vector vector{1, 2, 3};
  EXPECT_FALSE(vector.push_back(4));
  EXPECT_FALSE(vector.insert(vector.begin(), 4));
  EXPECT_FALSE(vector.resize(4));
  EXPECT_EQ(vector, (Vector{1, 2, 3}));
  EXPECT_FALSE(Vector().pop_back());
}

TEST(InlineVector, InsertsAndErasesInOrder) {
  using Vector = InlineVector<int, 6>;
  Vector vector{1, 2, 3, 4, 5};
  EXPECT_TRUE(vector.insert(vector.begin() + 1, vector.back()));
  EXPECT_EQ(*vector.erase(vector.begin() + 2), 3);
  EXPECT_EQ(vector, (Vector{1, 5, 3, 4, 5}));
  EXPECT_EQ(vector.erase_if([](int value) { return value == 5; }), 2U);
  vector.swap_erase(0);
  EXPECT_TRUE(vector.resize(4));
  EXPECT_EQ(vector, (Vector{4, 3, 0, 0}));
}

TEST(InlineString, CutsBetweenCharactersAndOrdersBytesAsUnsigned) {
  InlineString<5> text = "abc";
  EXPECT_FALSE(text.append("\xe2\x82\xac"));
  EXPECT_EQ(text, "abc");
  EXPECT_TRUE(text.append("\xc3\xa9"));
  EXPECT_GT(text, InlineString<9>("abcz"));
  EXPECT_TRUE(text.assign(text.view().substr(1, 2)));
  EXPECT_EQ(text, InlineString<5>("bc"));
}

TEST(Pool, AgreesWithAMapAndNeverRevivesAHandle) {
  std::mt19937 random(2);
  Pool<int, 128> pool;
  std::map<Handle<int>, int> model;
  std::vector<Handle<int>> handles{{}, {UINT32_MAX, 1}};
  for (int step = 0; step < 4000; ++step) {
    if (step % 1000 < 500 || random() % 4 == 0) {
      std::uint32_t lowest_free = 0;
      for (const auto& entry : model) lowest_free += entry.first.index == lowest_free ? 1 : 0;
      const Handle<int> handle = pool.insert(step);
      ASSERT_EQ(static_cast<bool>(handle), model.size() < 128);
      if (handle) {
        ASSERT_EQ(handle.index, lowest_free);
        ASSERT_EQ(std::ranges::count(handles, handle), 0);
        model[handles.emplace_back(handle)] = step;
      }
    }
    const Handle<int> handle = handles[random() % handles.size()];
    ASSERT_EQ(pool.find(handle) != nullptr, model.contains(handle));
    ASSERT_EQ(pool.erase(handle), model.erase(handle) == 1);
    if (step % 500 == 499) {
      ASSERT_EQ(pool.erase_if([](int value) { return value % 3 == 0; }),
                std::erase_if(model, [](const auto& entry) { return entry.second % 3 == 0; }));
    }
    ASSERT_EQ(pool.size(), model.size());
    ASSERT_TRUE(std::equal(pool.begin(), pool.end(), model.begin(), model.end(),
                           [](int value, const auto& entry) { return value == entry.second; }));
  }
  pool.clear();
  EXPECT_EQ(std::ranges::count(handles, pool.insert(0)), 0);
}

TEST(Pool, IterationSeesWhatTheLoopInsertsAndErasesAhead) {
  std::mt19937 random(3);
  Pool<int, 200> pool;
  while (pool.insert(0)) continue;
  for (int round = 0; round < 200; ++round) {
    std::size_t slot = 0;
    const auto next_occupied = [&] {
      while (slot < pool.capacity() && !pool.handle_at(slot)) ++slot;
      return slot++;
    };
    for (const int& value : pool) {
      ASSERT_EQ(pool.handle_of(value).index, next_occupied());
      if (random() % 3 == 0) pool.erase(pool.handle_at(slot - 2 + random() % 70));
      if (random() % 4 == 0) pool.insert(round);
    }
    ASSERT_EQ(next_occupied(), pool.capacity());
  }
}

TEST(Pool, SkipsTheNullGenerationWhenItWraps) {
  Pool<char, 1> pool;
  ASSERT_TRUE(deserialize(Buffer{1, 255, 255, 255, 255, 0}, pool));
  EXPECT_EQ(pool.insert('x'), (Handle<char>{0, 1}));
}

template <std::size_t ballast>
void expect_stable_sort(std::size_t length, std::uint32_t key_count) {
  struct Item {
    std::uint32_t key;
    std::array<std::size_t, ballast> order;
    bool operator==(const Item&) const = default;
  };
  std::mt19937 random(key_count);
  std::vector<Item> items(length);
  for (std::size_t i = 0; i < length; ++i) items[i] = {std::uint32_t(random() % key_count), {i}};
  std::vector<Item> expected = items;
  std::ranges::sort(expected, {},
                    [](const Item& item) { return std::pair(item.key, item.order[0]); });
  stable_sort(items, [](const Item& a, const Item& b) { return a.key < b.key; });
  EXPECT_TRUE(items == expected) << length << " values, " << key_count << " keys";
  // Sorted the other way and back, each half lies wholly past the other.
  stable_sort(items, [](const Item& a, const Item& b) { return a.key > b.key; });
  stable_sort(items, [](const Item& a, const Item& b) { return a.key < b.key; });
  EXPECT_TRUE(items == expected) << length << " values, " << key_count << " keys, reversed";
}

TEST(StableSort, KeepsEqualValuesInOrderAtAnyLengthAndValueSize) {
  for (const std::uint32_t keys : {1, 7, 100000}) {
    for (const std::size_t length : {0, 1, 2, 12, 13, 100, 10000})
      expect_stable_sort<1>(length, keys);
    expect_stable_sort<2100>(40, keys);  // One value is larger than the sort's buffer.
  }
}

Buffer random_bytes(std::size_t size, std::uint32_t seed) {
  std::mt19937 random(seed);
  Buffer bytes(size);
  for (std::uint8_t& byte : bytes) byte = static_cast<std::uint8_t>(random());
  return bytes;
}

TEST(StateHash, EveryOneAndTwoBitChangeOf256BytesChangesIt) {
  for (Buffer state : {Buffer(256), random_bytes(256, 1)}) {
    const std::uint64_t original = state_hash(state);
    const auto flip = [&](int bit) { state[bit / 8] ^= static_cast<std::uint8_t>(1 << (bit % 8)); };
    int collisions = 0;
    for (int first = 0; first < 2048; ++first) {
      flip(first);
      collisions += state_hash(state) == original ? 1 : 0;
      for (int second = 0; second < first; ++second) {
        flip(second);
        collisions += state_hash(state) == original ? 1 : 0;
        flip(second);
      }
      flip(first);
    }
    EXPECT_EQ(collisions, 0);
  }
}

TEST(StateHash, IsTheSameWithoutVectorsAtAnyLengthAndAlignment) {
  const Buffer bytes = random_bytes(20000, 2);
  for (std::size_t size = 0; size < 19000; size += size < 300 ? 1 : 997) {
    const Bytes state = Bytes(bytes).subspan(size % 7, size);
    ASSERT_EQ(state_hash(state), detail::portable_state_hash(state)) << size;
  }
}

TEST(StateHash, KeepsItsReleasedValues) {
  Buffer counting(1001);
  std::iota(counting.begin(), counting.end(), std::uint8_t{0});
  EXPECT_EQ(state_hash({}), 0xdf2d240d745b6e2dU);
  EXPECT_EQ(state_hash(Buffer(1)), 0x0cf3bfe0bbe6bd16U);
  EXPECT_EQ(state_hash(Buffer(2)), 0x0cf059e0bbe3d9edU);
  EXPECT_EQ(state_hash(counting), 0x57246c05618c93a3U);
  EXPECT_EQ(chain_digest(initial_digest, 1), 0xadd59ec795ad7f61U);
}

TEST(Digest, EveryInputBitFlipsEachLowBitHalfTheTime) {
  std::mt19937_64 random(3);
  for (int bit = 0; bit < 128; ++bit) {
    const std::uint64_t mask = std::uint64_t{1} << (bit % 64);
    std::array<int, 32> flips{};
    for (int i = 0; i < 1000; ++i) {
      const std::uint64_t digest = random();
      const std::uint64_t hash = random();
      const std::uint64_t changed =
          chain_digest(digest, hash) ^
          (bit < 64 ? chain_digest(digest ^ mask, hash) : chain_digest(digest, hash ^ mask));
      for (int low = 0; low < 32; ++low) flips[low] += static_cast<int>((changed >> low) & 1);
    }
    for (const int count : flips) ASSERT_NEAR(count, 500, 80) << "bit " << bit;
  }
}

}  // namespace
}  // namespace backstep
