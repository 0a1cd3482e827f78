backstep_library(testing
  bot_inputs.cpp
  check/check.cpp
  check/lab.cpp
  check/stand_ins.cpp
  check/trace_writer.cpp
  check/traces.cpp
  simulator/play_measures.cpp
  simulator/server_record.cpp
  simulator/simulated_client.cpp
  simulator/simulator.cpp)
target_link_libraries(backstep_testing PUBLIC backstep::client backstep::replay backstep::room)

# A game's own tests use the library on any platform. The program comes with the server.
if(NOT BACKSTEP_SERVER)
  return()
endif()

backstep_library(crowd cli/crowd.cpp cli/switchboard.cpp)
target_link_libraries(backstep_crowd PUBLIC backstep::client backstep::server)

backstep_program(backstep
  cli/bot.cpp
  cli/bot_command.cpp
  cli/check_command.cpp
  cli/diff_command.cpp
  cli/fresh_process.cpp
  cli/key_commands.cpp
  cli/main.cpp
  cli/play_flags.cpp
  cli/recorded.cpp
  cli/replay_command.cpp
  cli/sim_command.cpp
  cli/table.cpp
  LINK backstep::examples backstep::server backstep::replay backstep::testing backstep::text
       backstep::crowd CLI11::CLI11 nlohmann_json::nlohmann_json)
set_source_files_properties(cli/main.cpp PROPERTIES COMPILE_DEFINITIONS BACKSTEP_VERSION="${PROJECT_VERSION}")
