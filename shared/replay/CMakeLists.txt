backstep_library(replay
  diagnosis.cpp
  records.cpp
  replay_encoder.cpp
  replay_file.cpp
  replay_player.cpp
  saved_game.cpp
  tables.cpp)
target_link_libraries(backstep_replay PUBLIC backstep::sim
  PRIVATE backstep::compression backstep::schemas)
