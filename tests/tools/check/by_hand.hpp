#pragma once

#include <cstring>

#include <backstep/game.h>
#include <backstep/game/build.h>

namespace backstep::testing {

/// The table of a game with its own serialization. `Engine` has a `step(const BackstepFrame&)`, and
/// a member `saved`, which is saved with memcpy. Whatever else it has is not saved. It may have a
/// `start()` and a `loaded()`.
template <class Engine>
BackstepGame table_by_hand(const char* name, const BackstepType* state_type) {
  constexpr std::size_t size = sizeof(Engine::saved);
  BackstepGame game{.abi = BACKSTEP_GAME_ABI,
                    .name = name,
                    .version = 1,
                    .build = BACKSTEP_BUILD,
                    .tick_rate = 240,
                    .max_players = 2,
                    .min_input_delay = 1,
                    .max_input_delay = 3,
                    .input_size = 1,
                    .state_type = state_type};
  game.create = [](const void*, const char*, BackstepFailure*) -> void* { return new Engine{}; };
  game.destroy = [](void* engine) { delete static_cast<Engine*>(engine); };
  game.start = []([[maybe_unused]] void* engine, const BackstepSetup*, BackstepFailure*) {
    if constexpr (requires { &Engine::start; }) static_cast<Engine*>(engine)->start();
    return true;
  };
  game.step = [](void* engine, BackstepFrame* frame) {
    static_cast<Engine*>(engine)->step(*frame);
  };
  game.state_capacity = [](const void*) { return size; };
  game.save = [](const void* engine, std::uint8_t* out) {
    std::memcpy(out, &static_cast<const Engine*>(engine)->saved, size);
    return size;
  };
  game.load = [](void* engine, BackstepBytes saved) {
    if (saved.size != size) return false;
    std::memcpy(&static_cast<Engine*>(engine)->saved, saved.data, size);
    if constexpr (requires { &Engine::loaded; }) static_cast<Engine*>(engine)->loaded();
    return true;
  };
  return game;
}

}  // namespace backstep::testing
