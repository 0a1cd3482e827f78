// Things that a state may be made of. Each is filled with random values by its fill().

#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <variant>

#include <backstep/containers.hpp>
#include <backstep/math.hpp>

namespace backstep::shapes {

/// 64 bytes without padding.
struct Dense {
  Vec2 position, velocity;
  std::array<std::uint32_t, 8> counters{};
  BACKSTEP_FIELDS(position, velocity, counters);
};

/// 64 bytes, of which 9 are padding, in three gaps.
struct Padded {
  Vec2 position, velocity;
  bool alive = false;
  std::uint32_t health = 0;
  std::uint8_t team = 0;
  std::uint16_t cooldown = 0;
  Fixed32 heading;
  Handle<Padded> target;
  std::uint16_t ammunition = 0;
  std::uint8_t weapon = 0;
  BACKSTEP_FIELDS(position, velocity, alive, health, team, cooldown, heading, target, ammunition,
                  weapon);
};

/// 8 bytes, of which 3 are padding.
struct Tiny {
  bool solid = false;
  std::uint32_t kind = 0;
  BACKSTEP_FIELDS(solid, kind);
};

struct Nested {
  Padded leader;
  std::array<Tiny, 3> items;
  std::uint8_t rank = 0;
  BACKSTEP_FIELDS(leader, items, rank);
};

using Choice = std::optional<std::variant<Tiny, Dense>>;

inline void fill(bool& flag, Random& random) { flag = random.sign() > 0; }

inline void fill(Dense& unit, Random& random) {
  unit.position = {random.fraction(), random.fraction()};
  unit.counters.fill(random.next());
}

inline void fill(Padded& unit, Random& random) {
  unit.position = {random.fraction(), random.fraction()};
  unit.health = random.next();
  fill(unit.alive, random);
}

inline void fill(Tiny& tile, Random& random) { tile = {random.sign() > 0, random.next()}; }

inline void fill(Nested& squad, Random& random) {
  fill(squad.leader, random);
  for (Tiny& item : squad.items) fill(item, random);
}

inline void fill(Choice& choice, Random& random) {
  if (random.below(4) == 0) return;
  choice = Tiny{};
  if (random.sign() > 0) choice = Dense{};
}

template <std::size_t N>
void fill(InlineString<N>& text, Random& random) {
  for (int length = random.between(0, int{N}); length > 0; --length) text.append("a");
}

template <class T, std::size_t N>
void fill(InlineVector<T, N>& values, Random& random) {
  values.resize(random.between(int{N} / 2, int{N}));
  for (T& value : values) fill(value, random);
}

/// A tenth of its slots are free again.
template <class T, std::size_t N>
void fill(Pool<T, N>& pool, Random& random) {
  while (!pool.full()) fill(*pool.find(pool.insert({})), random);
  pool.erase_if([&](const T& /*value*/) { return random.below(10) == 0; });
}

template <class T, std::size_t N>
void fill(std::array<T, N>& values, Random& random) {
  for (T& value : values) fill(value, random);
}

}  // namespace backstep::shapes
