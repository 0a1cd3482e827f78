#include "sim/game/game_table.hpp"

#include <cstring>

#include "base/growing_struct.hpp"

namespace backstep {
namespace {

constexpr std::uint32_t max_name_size = 64;

Expected<> check_functions(const BackstepGame& game) {
  const std::pair<const char*, bool> required[] = {
      {"name", game.name != nullptr},
      {"create", game.create != nullptr},
      {"destroy", game.destroy != nullptr},
      {"start", game.start != nullptr},
      {"step", game.step != nullptr},
      {"state_capacity", game.state_capacity != nullptr},
      {"save", game.save != nullptr},
      {"load", game.load != nullptr},
      {"free_data", game.load_data == nullptr || game.free_data != nullptr},
      {"flat_state", game.flat_size == 0 || game.flat_state != nullptr},
      {"save_flat", game.flat_size == 0 || game.save_flat != nullptr}};
  for (const auto& [name, present] : required) {
    if (present) continue;
    return Error{ErrorCode::invalid_argument, std::string("the game table lacks `") + name + "`"};
  }
  return {};
}

Expected<> check_limits(const BackstepGame& game) {
  struct Limit {
    const char* name;
    std::size_t value, least, most;
  };
  const Limit limits[] = {
      {"the length of name", std::strlen(game.name), 1, max_name_size},
      {"tick_rate", game.tick_rate, BACKSTEP_MIN_TICK_RATE, BACKSTEP_MAX_TICK_RATE},
      {"max_players", game.max_players, 1, BACKSTEP_MAX_PLAYERS},
      {"min_players", game.min_players, 0, game.max_players},
      {"input_size", game.input_size, 1, BACKSTEP_MAX_INPUT_SIZE},
      {"max_input_delay", game.max_input_delay, 0, BACKSTEP_MAX_INPUT_DELAY},
      {"min_input_delay", game.min_input_delay, 0, game.max_input_delay},
      {"tolerance", game.tolerance, 0, game.tick_rate},
      {"late_input_ms", game.late_input_ms, 0, BACKSTEP_MAX_LATE_INPUT_MS}};
  for (const Limit& limit : limits) {
    if (limit.value >= limit.least && limit.value <= limit.most) continue;
    return Error{ErrorCode::limit_exceeded,
                 std::string("in the game's table, ") + limit.name + " is " +
                     std::to_string(limit.value) + ", but must be from " +
                     std::to_string(limit.least) + " to " + std::to_string(limit.most)};
  }
  return {};
}

}  // namespace

Expected<BackstepGame> read_game_table(const BackstepGame* table) {
  const std::uint32_t abi = table->abi;
  if (abi == 0) {
    return Error{ErrorCode::incompatible,
                 "the game table's `abi` is 0; set it to BACKSTEP_GAME_ABI"};
  }
  if (abi > BACKSTEP_GAME_ABI) {
    return Error{ErrorCode::incompatible,
                 "the game was built for version " + std::to_string(abi) +
                     " of the game table, but this Backstep knows only up to version " +
                     std::to_string(BACKSTEP_GAME_ABI) + "; use a later Backstep"};
  }
  return read_growing_struct(table, offsetof(BackstepGame, bot) + abi * sizeof(void*));
}

Expected<> check_game_table(const BackstepGame& table) {
  if (auto checked = check_functions(table); !checked) return checked;
  return check_limits(table);
}

}  // namespace backstep
