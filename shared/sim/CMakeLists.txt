backstep_library(sim
  data_source.cpp
  diff.cpp
  game_identity.cpp
  game_instance.cpp
  input_delta.cpp
  loaded_game.cpp
  match.cpp
  options.cpp
  schema.cpp
  schema_mismatch.cpp
  snapshot_history.cpp
  state_hash.cpp
  state_reader.cpp
  state_visitor.cpp
  tick_inputs.cpp
  tick_record.cpp
  timeline.cpp)
target_link_libraries(backstep_sim PUBLIC backstep::math)
# BACKSTEP_FIELDS needs __VA_OPT__.
target_compile_options(backstep_sim PUBLIC $<$<CXX_COMPILER_ID:MSVC>:/Zc:preprocessor>)
