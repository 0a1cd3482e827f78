#include "sim/game/loaded_game.hpp"

#include "sim/game/game_table.hpp"
#include "sim/game/guard.hpp"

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
  game->data_folder_ = std::move(data_folder);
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

Expected<GameData> LoadedGame::load_data(const std::string& options) const {
  if (table_.load_data == nullptr) return GameData{};

  const std::shared_ptr<SharedData> entry = shared_data_for(options);
  SharedData& shared = *entry;
  const std::scoped_lock lock(shared.loading);
  GameData loaded{shared.data.lock(), shared.fingerprint};
  if (loaded.data) return loaded;

  void* data = nullptr;
  const auto called = guarded_fallible("load_data", [&](BackstepFailure* failure) {
    data = table_.load_data(options.c_str(), data_folder_.c_str(), &loaded.fingerprint, failure);
    return data != nullptr;
  });
  if (!called) return called.error();
  loaded.data.reset(data, table_.free_data);
  shared.data = loaded.data;
  shared.fingerprint = loaded.fingerprint;
  return loaded;
}

std::shared_ptr<LoadedGame::SharedData> LoadedGame::shared_data_for(
    const std::string& options) const {
  const std::scoped_lock lock(data_mutex_);
  std::erase_if(data_by_options_, [](const auto& entry) {
    if (entry.second.use_count() > 1) return false;  // Someone is loading it, or about to.
    const std::scoped_lock loaded(entry.second->loading);
    return entry.second->data.expired();
  });
  std::shared_ptr<SharedData>& entry = data_by_options_[options];
  if (!entry) entry = std::make_shared<SharedData>();
  return entry;
}

}  // namespace backstep
