#pragma once

#include <memory>
#include <type_traits>

#include <backstep/game/build.h>
#include <backstep/game/frame.hpp>
#include <backstep/game/input.hpp>
#include <backstep/state_hash.hpp>

namespace backstep {

/// Puts an error's message where a function of the table says why it failed. Returns false.
inline bool fail(BackstepFailure* failure, const Error& error) {
  failure->message[error.message.copy(failure->message, sizeof failure->message - 1)] = '\0';
  return false;
}

namespace detail {

/// A typed game's instance, and the functions of its table.
template <class G>
struct Instance {
  using State = typename G::State;
  using Input = InputOf<G>;
  using GameData = DataOf<G>;
  using GameCache = CacheOf<G>;

  static constexpr bool has_data = !std::is_same_v<GameData, None>;
  static constexpr bool has_one_shots = [] {
    Input input{};
    return clear_one_shots(input);
  }();
  static constexpr auto press_bits = [] {
    std::array<std::uint8_t, max_serialized_size<Input>> bits{};
    mark_presses(Input{}, bits.data());
    return bits;
  }();
  static constexpr bool has_predict = requires(Input& input) { G::predict(input); };
  static constexpr bool has_merge = requires(Input& input) { G::merge(input, input); };
  static constexpr bool has_bot = requires { &G::bot; };

  static_assert(std::is_trivially_copyable_v<State>,
                "a State is copied with memcpy: use Backstep's containers, and no destructors");
  static_assert(max_serialized_size<State> <= BACKSTEP_MAX_STATE_SIZE,
                "a State is limited to 16 MiB: move what never changes into Data");
  static_assert(has_fixed_serialized_size<Input> && max_serialized_size<Input> > 0,
                "an Input has a fixed size of at least a byte: send what varies as a Command");
  static_assert(max_serialized_size<Input> <= BACKSTEP_MAX_INPUT_SIZE,
                "an Input is limited to 64 bytes: send what is rare as a Command");
  static_assert(max_serialized_size<CommandOf<G>> <= BACKSTEP_MAX_COMMAND_SIZE,
                "a Command is limited to 4,096 bytes");
  static_assert(max_serialized_size<EventOf<G>> <= BACKSTEP_MAX_EVENT_SIZE,
                "an Event is limited to 128 bytes");
  static_assert(max_serialized_size<ResultOf<G>> <= BACKSTEP_MAX_RESULT_SIZE,
                "a Result is limited to 4,096 bytes");
  static_assert(G::info.late_input_limit.count() >= 1 &&
                    G::info.late_input_limit.count() <= BACKSTEP_MAX_LATE_INPUT_MS,
                "`late_input_limit` is from 1 ms to a second");

  /// On a cache line, so that the time to copy and serialize it does not depend on the heap's luck.
  alignas(64) alignas(State) State state{};
  const GameData* data = nullptr;
  GameCache cache{};

  static Instance& self(void* instance) { return *static_cast<Instance*>(instance); }
  static const Instance& self(const void* instance) {
    return *static_cast<const Instance*>(instance);
  }

  static BackstepDataWatcher*& data_watcher() {
    thread_local BackstepDataWatcher* watcher = nullptr;
    return watcher;
  }

  static void* load_data(const char* options, const char* folder, std::uint64_t* fingerprint,
                         BackstepFailure* failure) {
    auto loaded = std::make_unique<GameData>();
    const DataSource source(Options(options), folder, data_watcher());
    if (const Expected<> read = loaded->load(source); !read) {
      fail(failure, read.error());
      return nullptr;
    }
    if constexpr (Listed<GameData>) {
      Buffer bytes(max_serialized_size<GameData>);
      *fingerprint = state_hash(Bytes(bytes).first(serialize(*loaded, bytes)));
    } else {
      *fingerprint = loaded->fingerprint();
    }
    return loaded.release();
  }

  static void* create(const void* data, const char* /*options*/, BackstepFailure* /*failure*/) {
    static constexpr None none;
    auto* const instance = new Instance;
    instance->data = static_cast<const GameData*>(has_data ? data : &none);
    return instance;
  }

  static bool start(void* instance, const BackstepSetup* setup, BackstepFailure* failure) {
    Instance& game = self(instance);
    std::construct_at(&game.state);
    const auto call = [&] {
      if constexpr (requires { G::start(game.state, Setup(*setup), *game.data); }) {
        return G::start(game.state, Setup(*setup), *game.data);
      } else {
        return G::start(game.state, Setup(*setup));
      }
    };
    if constexpr (std::is_void_v<decltype(call())>) {
      call();
    } else if (const Expected<> started = call(); !started) {
      return fail(failure, started.error());
    }
    restored(instance);
    return true;
  }

  static void step(void* instance, BackstepFrame* given) {
    Instance& game = self(instance);
    Frame<G> frame(*given, *game.data, game.cache);
    G::step(game.state, frame);
  }

  static std::size_t save_flat(const void* state, std::uint8_t* out) {
    return serialize(*static_cast<const State*>(state), {out, max_serialized_size<State>});
  }

  static bool load(void* instance, BackstepBytes saved) {
    Instance& game = self(instance);
    if (!deserialize({saved.data, saved.size}, game.state)) return false;
    if constexpr (requires { G::valid(game.state, *game.data); }) {
      if (!G::valid(game.state, *game.data)) return false;
    } else if constexpr (requires { &G::valid; }) {
      if (!G::valid(game.state)) return false;
    }
    restored(instance);
    return true;
  }

  static void restored(void* instance) {
    Instance& game = self(instance);
    if constexpr (requires { game.cache.restored(game.state); }) {
      game.cache.restored(game.state);
    } else {
      std::destroy_at(&game.cache);
      std::construct_at(&game.cache);
    }
  }

  static void edit_input(std::uint8_t* bytes, auto edit) {
    auto input = unpack_input<Input>(bytes);
    edit(input);
    serialize(input, {bytes, max_serialized_size<Input>});
  }

  static void predict_input(std::uint8_t* bytes) {
    edit_input(bytes, [](Input& input) {
      clear_one_shots(input);
      if constexpr (has_predict) G::predict(input);
    });
  }

  static void merge_input(const std::uint8_t* earlier, std::uint8_t* bytes) {
    edit_input(bytes, [earlier](Input& input) {
      if constexpr (has_merge) {
        G::merge(unpack_input<Input>(earlier), input);
      } else {
        merge_one_shots(unpack_input<Input>(earlier), input);
      }
    });
  }

  static void check_input(std::uint8_t* bytes) {
    trim_bools(*type_of<Input>(), bytes);
    edit_input(bytes, []([[maybe_unused]] Input& input) {
      if constexpr (requires { G::check(input); }) G::check(input);
    });
  }

  static void bot(const void* instance, BackstepBot* given) {
    Bot<G> player(*given, *self(instance).data);
    if constexpr (std::is_same_v<Input, NoInput>) {
      G::bot(self(instance).state, player);
    } else {
      const Input input = G::bot(self(instance).state, player);
      serialize(input, {given->input, max_serialized_size<Input>});
    }
  }

  static constexpr BackstepGame table() {
    constexpr GameInfo info = G::info;
    BackstepGame game{};
    game.abi = BACKSTEP_GAME_ABI;
    game.flags = BACKSTEP_GAME_PRESENCE | (info.lockstep ? BACKSTEP_GAME_LOCKSTEP : 0) |
                 (info.wake_on_presence ? BACKSTEP_GAME_WAKE_ON_PRESENCE : 0) |
                 (info.light_prediction ? BACKSTEP_GAME_LIGHT_PREDICTION : 0);
    game.name = info.name;
    game.version = info.version;
    game.build = BACKSTEP_BUILD;
    game.tick_rate = info.tick_rate;
    game.min_players = info.min_players;
    game.max_players = info.max_players;
    game.min_input_delay = info.min_input_delay;
    game.max_input_delay = info.max_input_delay;
    game.tolerance = info.tolerance;
    game.input_size = max_serialized_size<Input>;
    game.state_type = type_of<State>();
    game.input_type = type_of<Input>();
    game.command_type = type_of<CommandOf<G>>();
    game.event_type = type_of<EventOf<G>>();
    game.result_type = type_of<ResultOf<G>>();
    if constexpr (has_data) {
      game.load_data = load_data;
      game.watch_data = [](BackstepDataWatcher* watcher) { data_watcher() = watcher; };
      game.free_data = [](void* loaded) { delete static_cast<GameData*>(loaded); };
    }
    game.create = create;
    game.destroy = [](void* instance) { delete &self(instance); };
    game.start = start;
    game.step = step;
    game.state_capacity = [](const void*) -> std::size_t { return max_serialized_size<State>; };
    game.save = [](const void* instance, std::uint8_t* out) {
      return save_flat(&self(instance).state, out);
    };
    game.load = load;
    game.flat_size = sizeof(State);
    game.flat_state = [](void* instance) -> void* { return &self(instance).state; };
    game.save_flat = save_flat;
    if (!std::is_same_v<GameCache, None>) game.restored = restored;
    if (has_one_shots || has_predict) game.predict_input = predict_input;
    if (has_one_shots || has_merge) game.merge_input = merge_input;
    game.check_input = check_input;
    if constexpr (has_bot) game.bot = bot;
    game.press_bits = press_bits.data();
    game.late_input_ms = static_cast<std::size_t>(info.late_input_limit.count());
    return game;
  }
};

}  // namespace detail

/// The C table of a typed game.
template <class G>
const BackstepGame& game_table() {
  static constexpr BackstepGame table = detail::Instance<G>::table();
  return table;
}

}  // namespace backstep

/// Makes the file, built as a shared library, a game that the stock server and tools can load.
#define BACKSTEP_EXPORT_GAME(Game) \
  extern "C" const BackstepGame* backstep_game() { return &::backstep::game_table<Game>(); }
