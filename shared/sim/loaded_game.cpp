#include "sim/loaded_game.hpp"

#include "sim/guard.hpp"

namespace backstep {
namespace {

constexpr std::uint32_t default_tolerance = 2;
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
      {"tolerance", game.tolerance, 0, game.tick_rate}};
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

Expected<GameHandle> LoadedGame::open(const BackstepGame& table, std::string data_folder) {
  if (table.abi != BACKSTEP_GAME_ABI) {
    return Error{ErrorCode::incompatible,
                 "the game was built for version " + std::to_string(table.abi) +
                     " of the game table, but this is version " +
                     std::to_string(BACKSTEP_GAME_ABI) + "; rebuild it with this Backstep"};
  }
  if (auto checked = check_functions(table); !checked) return checked.error();
  if (auto checked = check_limits(table); !checked) return checked.error();

  auto game = std::make_shared<LoadedGame>();
  game->table_ = table;
  if (table.tolerance == 0) game->table_.tolerance = default_tolerance;
  if (table.min_players == 0) game->table_.min_players = 1;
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

  const std::scoped_lock lock(data_mutex_);
  std::erase_if(data_by_options_, [](const auto& entry) { return entry.second.data.expired(); });
  SharedData& shared = data_by_options_[options];
  GameData loaded{shared.data.lock(), shared.fingerprint};
  if (loaded.data) return loaded;

  void* data = nullptr;
  const auto called = guarded_fallible("load_data", [&](BackstepFailure* failure) {
    data = table_.load_data(options.c_str(), data_folder_.c_str(), &loaded.fingerprint, failure);
    return data != nullptr;
  });
  if (!called) return called.error();
  loaded.data.reset(data, table_.free_data);
  shared = {loaded.data, loaded.fingerprint};
  return loaded;
}

}  // namespace backstep
