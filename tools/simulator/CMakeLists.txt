backstep_library(simulator play_measures.cpp server_record.cpp simulated_client.cpp simulator.cpp)
target_link_libraries(backstep_simulator PUBLIC backstep::bots backstep::client_core backstep::room)
