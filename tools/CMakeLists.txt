backstep_library(testing
  bot_inputs.cpp
  simulator/play_measures.cpp
  simulator/server_record.cpp
  simulator/simulated_client.cpp
  simulator/simulator.cpp)
target_link_libraries(backstep_testing PUBLIC backstep::client backstep::room)
