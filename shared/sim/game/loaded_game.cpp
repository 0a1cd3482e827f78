#include "sim/game/loaded_game.hpp"

#include "sim/game/game_table.hpp"

namespace backstep {

Expected<GameHandle> LoadedGame::open(const BackstepGame& given, std::string data_folder) {
  const Expected<BackstepGame> read = read_game_table(&given);
  if (!read) return read.error();
  const BackstepGame& table = *read;
  if (auto checked = check_game_table(table); !checked) return checked.error();

  auto game = std::make_shared<LoadedGame>();
  game->table_ = table;
  if (table.tolerance == 0) game->table_.tolerance = game_defaults::tolerance;
  if (table.min_players == 0) game->table_.min_players = game_defaults::min_players;
  if (table.late_input_ms == 0) game->table_.late_input_ms = BACKSTEP_MAX_LATE_INPUT_MS;
  game->data_ = std::make_unique<DataCache>(game->table_, std::move(data_folder));
  game->identity_ = {.name = table.name,
                     .version = table.version,
                     .tick_rate = table.tick_rate,
                     .max_players = table.max_players,
                     .input_size = table.input_size,
                     .build = table.build != nullptr ? table.build : "unknown"};
  for (const BackstepType* type : {table.state_type, table.input_type, table.command_type,
                                   table.event_type, table.result_type}) {
    Expected<Schema> schema = Schema::from(type);
    if (!schema) return schema.error();
    game->identity_.schemas[game->schemas_.size()] = schema->encode();
    game->schemas_.push_back(*std::move(schema));
  }
  return GameHandle(std::move(game));
}

}  // namespace backstep
