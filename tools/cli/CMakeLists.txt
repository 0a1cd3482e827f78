backstep_program(backstep
  bot.cpp
  bot_command.cpp
  build_search.cpp
  check_command.cpp
  crash_command.cpp
  diff_command.cpp
  fresh_process.cpp
  key_commands.cpp
  main.cpp
  play_flags.cpp
  recorded.cpp
  replay_command.cpp
  sim_command.cpp
  table.cpp
  LINK backstep::examples backstep::load backstep::server backstep::simulator backstep::testing
       backstep::text CLI11::CLI11 nlohmann_json::nlohmann_json)
set_source_files_properties(main.cpp PROPERTIES
  COMPILE_DEFINITIONS BACKSTEP_VERSION="${PROJECT_VERSION}")
