// What is done to a typed game's state, through its table as the SDK and the server do it.

#include <algorithm>
#include <cstring>
#include <string>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <backstep/game.hpp>

#include "bench/sim/shapes.hpp"
#include "bench/table.hpp"
#include "sim/game/game_instance.hpp"
#include "sim/state/diff.hpp"

namespace backstep {
namespace {

using namespace shapes;
using bench::work;

constexpr std::size_t kib = 1024;
constexpr std::size_t largest = BACKSTEP_MAX_STATE_SIZE;

std::uint64_t bytewise_fnv(Bytes bytes) {
  std::uint64_t hash = 0xcbf29ce484222325;
  for (const std::uint8_t byte : bytes) hash = (hash ^ byte) * 0x100000001b3;
  return hash;
}

void compare_hashes(std::size_t size) {
  const Buffer bytes(size, 1);
  const std::string name = "hash " + bench::size_name(size);
  const std::vector<bench::Figure> times =
      bench::measure({work(name, [&] { return state_hash(bytes); }),
                      work(name + ", portably", [&] { return detail::portable_state_hash(bytes); }),
                      work("byte-wise FNV-1a", [&] { return bytewise_fnv(bytes); }),
                      work("XXH3", [&] { return XXH3_64bits(bytes.data(), size); })});
  bench::print_row(times[0], times[3], bench::seconds);
  bench::print_row(times[0], times[2], bench::seconds);
  bench::print_row(times[1], times[2], bench::seconds);
}

/// A game that does nothing but hold a state.
template <class Contents>
struct Holder {
  static constexpr GameInfo info{.name = "holder"};
  using State = Contents;
  static void start(State& state, const Setup& setup) {
    Random random(setup.seed());
    fill(state, random);
  }
  static void step(State& /*state*/, Frame<Holder>& /*frame*/) {}
};

Buffer start(GameInstance& instance, std::uint64_t seed) {
  if (!instance.start({.seed = seed})) bench::fail("The game did not start.");
  Buffer saved(instance.state_capacity());
  saved.resize(*instance.save(saved.data()));
  return saved;
}

void compare_state(const std::string& shape, const BackstepGame& table, bool with_copy) {
  const GameHandle game = *LoadedGame::open(table);
  GameInstance instance = *GameInstance::create(game, {}, "");
  const Buffer unrelated = start(instance, 1);
  const Buffer saved = start(instance, 2);
  const std::size_t size = table.flat_size;
  const std::string name = " " + bench::size_name(size) + " of " + shape;

  // A copy's speed depends on where its two ends lie, so the reference has the same two.
  void* const state = table.flat_state(instance.native());
  Buffer out(std::max(size, instance.state_capacity()));
  std::vector<bench::Work> outward{
      work("serialize" + name, [&] { return *instance.save(out.data()); })};
  if (with_copy) {
    outward.push_back(work("rollback copy" + name, [&] { return *instance.copy(out.data()); }));
  }
  bench::compare(outward, work("memcpy", [&] { return std::memcpy(out.data(), state, size); }));

  const auto load = [&] {
    if (!instance.load({out.data(), saved.size()})) bench::fail("A state did not load.");
  };
  std::ranges::copy(saved, out.begin());
  bench::compare(work("load" + name, load),
                 work("memcpy", [&] { return std::memcpy(state, out.data(), size); }));

  Buffer close = saved;
  close.back() ^= 1;
  const auto diff = [&](const std::string& how, const Buffer& other) {
    return work("diff" + name + how,
                [&] { return diff_states(game->schema(Part::state), saved, other, 16).total; });
  };
  bench::compare({diff(", last bit", close), diff(", unrelated", unrelated)}, work("memcmp", [&] {
                   return std::memcmp(saved.data(), close.data(), saved.size());
                 }));
}

template <class T, std::size_t size = 64 * kib>
using Many = std::array<T, size / sizeof(T)>;

template <class State>
void compare_shape(const std::string& shape, bool with_copy = false) {
  compare_state(shape, game_table<Holder<State>>(), with_copy);
}

template <std::size_t size>
void compare_size() {
  compare_shape<Many<Dense, size>>("dense structs");
  compare_shape<Many<Padded, size>>("padded structs", true);
}

void run() {
  bench::heading("State hash");
  for (const std::size_t size : {kib, 64 * kib, largest}) compare_hashes(size);

  bench::heading("State, by size");
  compare_size<kib>();
  compare_size<64 * kib>();
  compare_size<largest>();

  bench::heading("State, by shape");
  compare_shape<Padded>("one struct", true);
  compare_shape<Many<bool>>("bools");
  compare_shape<Many<Tiny>>("tiny structs");
  compare_shape<Many<Nested>>("nested structs");
  compare_shape<Many<Choice>>("optional variants");
  compare_shape<Many<InlineString<31>>>("InlineStrings");
  compare_shape<Many<InlineVector<Tiny, 7>>>("short InlineVectors");
  compare_shape<Pool<Padded, 960>>("a Pool");
  compare_shape<Pool<Padded, 245'000>>("a Pool");
}

}  // namespace
}  // namespace backstep

int main() { backstep::run(); }
