#include "gallery.hpp"

#include <chrono>
#include <cstdlib>
#include <limits>
#include <map>
#include <set>
#include <span>
#include <stdexcept>

#include "by_hand.hpp"

namespace backstep::gallery {
namespace {

/// A sound game. Each typed exhibit hides one or two of its members with broken ones.
struct Sound {
  static constexpr const char* name = "sound";
  using Cache = None;

  static void tick(World& /*world*/, auto& /*frame*/) {}
  static void spawn(Unit& /*unit*/, const World& /*world*/, auto& /*frame*/) {}
};

struct StaticVariable : Sound {
  static constexpr const char* name = "static_variable";

  static void spawn(Unit& unit, const World& /*world*/, auto& /*frame*/) {
    static std::uint32_t last_id = 0;
    unit.id = ++last_id;
  }
};

struct StaleCache : Sound {
  static constexpr const char* name = "stale_cache";
  struct Cache {
    std::optional<Fixed32> free_spot;  ///< Nothing clears it when the spot is taken.
  };

  static void spawn(Unit& unit, const World& world, auto& frame) {
    std::optional<Fixed32>& spot = frame.cache().free_spot;
    if (!spot) spot = Fixed32(static_cast<int>(world.joins)) / 2;
    unit.x = *spot;
  }
};

struct CacheOfPredictions : Sound {
  static constexpr const char* name = "cache_of_predictions";
  struct Cache {
    std::map<Tick, bool> crowded;  ///< By tick, though a tick may be stepped again with a join.
    void restored(const World& /*world*/) {}
  };

  static void tick(World& /*world*/, auto& frame) {
    frame.cache().crowded.emplace(frame.tick(), frame.occupied(Seat{1}));
  }
  static void spawn(Unit& unit, const World& /*world*/, auto& frame) {
    unit.x = Fixed32(frame.cache().crowded.at(frame.tick()) ? 1 : 0);
  }
};

struct Rand : Sound {
  static constexpr const char* name = "rand";

  static void spawn(Unit& unit, const World& /*world*/, auto& /*frame*/) {
    unit.x = Fixed32(std::rand() % 30'000);  // NOLINT(concurrency-mt-unsafe): that is the exhibit.
  }
};

struct WallClock : Sound {
  static constexpr const char* name = "wall_clock";

  static void tick(World& world, auto& /*frame*/) {
    world.elapsed_ns = std::chrono::system_clock::now().time_since_epoch() / Duration{1};
  }
};

/// Within one process the table is always there, however often the match is restored.
struct GlobalCache : Sound {
  static constexpr const char* name = "global_cache";
  static inline std::array<Fixed32, 2> spawn_points;

  static void spawn(Unit& unit, const World& world, auto& /*frame*/) {
    if (world.joins == 0) spawn_points = {Fixed32(-8), Fixed32(8)};
    unit.x = spawn_points[world.joins % 2];
  }
};

/// The same, in a game that does not survive the lack of it.
struct GlobalHandle : Sound {
  static constexpr const char* name = "global_handle";
  static inline bool opened = false;

  static void spawn(Unit& /*unit*/, const World& world, auto& /*frame*/) {
    opened |= world.joins == 0;
    if (!opened) std::abort();
  }
};

struct NeedsAWarmCache : Sound {
  static constexpr const char* name = "needs_a_warm_cache";
  struct Cache {
    bool warm = false;
  };

  static void spawn(Unit& /*unit*/, const World& world, auto& frame) {
    frame.cache().warm |= world.joins == 0;
    if (!frame.cache().warm) throw std::runtime_error("the cache is cold");
  }
};

template <class Rules>
struct Typed {
  static constexpr GameInfo info{.name = Rules::name, .tick_rate = 240};
  using State = World;
  using Cache = typename Rules::Cache;

  static void start(World& /*world*/, const Setup& /*setup*/) {}

  static void step(World& world, Frame<Typed>& frame) {
    Rules::tick(world, frame);
    for (const Player player : frame.joins()) {
      Rules::spawn(world.units[player.seat.index], world, frame);
      ++world.joins;
    }
  }
};

// The rest have their own serialization, and floats.

struct Ship {
  std::uint32_t id;
  float x;
};
struct Fleet {
  Ship ships[2];
};

const BackstepField ship_fields[] = {BACKSTEP_MEMBER(Ship, id, &backstep_uint32),
                                     BACKSTEP_MEMBER(Ship, x, &backstep_float)};
const BackstepType ship_type = BACKSTEP_RECORD(Ship, ship_fields);
const BackstepType ships_type = BACKSTEP_ARRAY(&ship_type, 2);
const BackstepField fleet_fields[] = {BACKSTEP_FIELD("ships", &ships_type)};
const BackstepType fleet_type = BACKSTEP_STRUCT(fleet_fields);

std::span<const BackstepPlayer> joins(const BackstepFrame& frame) {
  return {frame.joins, frame.join_count};
}

/// `save` forgets the rounding error that is carried from one ship to the next.
struct Forgetful {
  Fleet saved;
  float carried;

  void step(const BackstepFrame& frame) {
    for (const BackstepPlayer& player : joins(frame)) {
      saved.ships[player.seat].x = 1 + carried;
      carried += 3 * std::numeric_limits<float>::epsilon();
    }
  }
};

/// Docks come from a pool that reuses freed places, and are visited in the order of their
/// addresses. Loading makes them anew, in the order of their ids.
struct AddressOrder {
  Fleet saved;
  std::array<std::uint32_t, 3> pool;
  std::set<const std::uint32_t*> docks;

  void open_dock(std::uint32_t id) {
    std::uint32_t* const place = std::ranges::find(pool, 0U);
    *place = id;
    docks.insert(place);
  }

  void open_only(std::initializer_list<std::uint32_t> ids) {
    pool = {};
    docks.clear();
    for (const std::uint32_t id : ids) open_dock(id);
  }

  void start() {
    open_only({1, 2, 3});
    docks.erase(pool.data());
    pool[0] = 0;
    open_dock(4);
  }

  void loaded() { open_only({2, 3, 4}); }

  void step(const BackstepFrame& frame) {
    for (const BackstepPlayer& player : joins(frame)) saved.ships[player.seat].id = **docks.begin();
  }
};

BackstepGame forgetful_in_globals() {
  BackstepGame game = testing::table_by_hand<Forgetful>("in_globals", &fleet_type);
  game.flags = BACKSTEP_GAME_GLOBALS;
  game.create = [](const void*, const char*, BackstepFailure*) -> void* {
    static Forgetful engine;
    return &engine;
  };
  game.destroy = [](void* engine) { *static_cast<Forgetful*>(engine) = {}; };
  return game;
}

}  // namespace

const BackstepGame* find(std::string_view name) {
  static const std::array games{
      game_table<Typed<Sound>>(),
      game_table<Typed<StaticVariable>>(),
      game_table<Typed<StaleCache>>(),
      game_table<Typed<CacheOfPredictions>>(),
      game_table<Typed<Rand>>(),
      game_table<Typed<WallClock>>(),
      game_table<Typed<GlobalCache>>(),
      game_table<Typed<GlobalHandle>>(),
      game_table<Typed<NeedsAWarmCache>>(),
      testing::table_by_hand<AddressOrder>("address_order", &fleet_type),
      testing::table_by_hand<Forgetful>("forgotten_member", &fleet_type),
      testing::table_by_hand<Forgetful>("undescribed", nullptr),
      forgetful_in_globals(),
  };
  const auto* const game = std::ranges::find(games, name, &BackstepGame::name);
  return game != games.end() ? game : nullptr;
}

}  // namespace backstep::gallery

extern "C" const BackstepGame* backstep_game() {
  // NOLINTNEXTLINE(concurrency-mt-unsafe): nothing sets the environment.
  const char* const name = std::getenv("EXHIBIT");
  return backstep::gallery::find(name != nullptr ? name : "sound");
}
