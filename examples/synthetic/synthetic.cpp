// Its state's size is chosen at run time, so this game fills in the C table itself.

#include "examples/synthetic/synthetic.hpp"

#include <cstring>
#include <vector>

#include <backstep/game.hpp>

namespace synthetic {
namespace {

using backstep::Expected;

/// A state is saved as `mix`, the number of cells, and the cells.
constexpr std::size_t header_size = sizeof(std::uint64_t) + sizeof(std::uint32_t);

struct Instance {
  std::int64_t random_percent = 0;
  std::int64_t last_tick = 0;
  std::uint64_t mix = 0;
  std::vector<std::uint32_t> cells;
};

Instance& self(void* instance) { return *static_cast<Instance*>(instance); }
const Instance& self(const void* instance) { return *static_cast<const Instance*>(instance); }

void* create(const void* /*data*/, const char* text, BackstepFailure* failure) {
  const backstep::Options options(text);
  const Expected<std::int64_t> size = options.integer("state", 4096, 16, BACKSTEP_MAX_STATE_SIZE);
  const Expected<std::int64_t> random = options.integer("random", 50, 0, 100);
  const Expected<std::int64_t> ticks = options.integer("ticks", 0, 1, INT64_MAX);
  for (const Expected<std::int64_t>* option : {&size, &random, &ticks}) {
    if (!*option) {
      backstep::fail(failure, option->error());
      return nullptr;
    }
  }
  const std::size_t cells = (static_cast<std::size_t>(*size) - header_size) / sizeof(std::uint32_t);
  return new Instance{*random, *ticks, 0, std::vector<std::uint32_t>(cells)};
}

bool start(void* instance, const BackstepSetup* setup, BackstepFailure* /*failure*/) {
  Instance& game = self(instance);
  backstep::Random random(setup->seed);
  game.mix = random.next64();
  const std::size_t random_cells =
      game.cells.size() * static_cast<std::size_t>(game.random_percent) / 100;
  for (std::size_t i = 0; i < game.cells.size(); ++i)
    game.cells[i] = i < random_cells ? random.next() : 0;
  return true;
}

void step(void* instance, BackstepFrame* frame) {
  Instance& game = self(instance);
  for (std::size_t seat = 0; seat < frame->seat_count; ++seat) {
    std::uint64_t input = 0;
    std::memcpy(&input, frame->inputs + seat * sizeof input, sizeof input);
    game.mix = (std::rotl(game.mix, 23) ^ input) * 0x9e3779b97f4a7c15 + frame->seat_flags[seat];
  }
  game.cells[static_cast<std::uint64_t>(frame->tick) % game.cells.size()] +=
      static_cast<std::uint32_t>(game.mix >> 32);
  if (frame->tick == game.last_tick) frame->finish(frame, {});
}

std::size_t state_size(const void* instance) {
  return header_size + self(instance).cells.size() * sizeof(std::uint32_t);
}

std::size_t save(const void* instance, std::uint8_t* out) {
  const Instance& game = self(instance);
  const auto count = static_cast<std::uint32_t>(game.cells.size());
  std::memcpy(out, &game.mix, sizeof game.mix);
  std::memcpy(out + sizeof game.mix, &count, sizeof count);
  std::memcpy(out + header_size, game.cells.data(), count * sizeof(std::uint32_t));
  return state_size(instance);
}

bool load(void* instance, BackstepBytes saved) {
  Instance& game = self(instance);
  const auto count = static_cast<std::uint32_t>(game.cells.size());
  if (saved.size != state_size(instance)) return false;
  if (std::memcmp(saved.data + sizeof game.mix, &count, sizeof count) != 0) return false;
  std::memcpy(&game.mix, saved.data, sizeof game.mix);
  std::memcpy(game.cells.data(), saved.data + header_size, saved.size - header_size);
  return true;
}

const BackstepType cells_type = BACKSTEP_VECTOR(&backstep_uint32, 4, BACKSTEP_MAX_STATE_SIZE / 4);
const BackstepField state_fields[] = {BACKSTEP_FIELD("mix", &backstep_uint64),
                                      BACKSTEP_FIELD("cells", &cells_type)};
const BackstepType state_type = BACKSTEP_STRUCT(state_fields);

}  // namespace

const BackstepGame& game() {
  static const BackstepGame table{.abi = BACKSTEP_GAME_ABI,
                                  .name = "synthetic",
                                  .version = 1,
                                  .build = BACKSTEP_BUILD,
                                  .tick_rate = 60,
                                  .max_players = BACKSTEP_MAX_PLAYERS,
                                  .min_input_delay = 2,
                                  .max_input_delay = 2,
                                  .input_size = sizeof(std::uint64_t),
                                  .state_type = &state_type,
                                  .create = create,
                                  .destroy = [](void* instance) { delete &self(instance); },
                                  .start = start,
                                  .step = step,
                                  .state_capacity = state_size,
                                  .save = save,
                                  .load = load};
  return table;
}

}  // namespace synthetic
