backstep_library(sim
  game/data_cache.cpp
  game/data_files.cpp
  game/data_source.cpp
  game/folder_stamp.cpp
  game/game_identity.cpp
  game/game_instance.cpp
  game/game_table.cpp
  game/loaded_game.cpp
  game/options.cpp
  match/input_delta.cpp
  match/match.cpp
  match/snapshot_history.cpp
  match/tick_inputs.cpp
  match/tick_record.cpp
  match/timeline.cpp
  state/diff.cpp
  state/schema.cpp
  state/schema_mismatch.cpp
  state/state_hash.cpp
  state/state_reader.cpp
  state/state_visitor.cpp)
target_link_libraries(backstep_sim PUBLIC backstep::base backstep::math)
# BACKSTEP_FIELDS needs __VA_OPT__.
target_compile_options(backstep_sim PUBLIC $<$<CXX_COMPILER_ID:MSVC>:/Zc:preprocessor>)
