backstep_add_game(trial TYPE backstep::testing::Trial HEADER trial.hpp)
set_target_properties(trial_module PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)

# The fixture that runs a server and its clients over loopback.
backstep_library(test_hosting)
target_link_libraries(backstep_test_hosting INTERFACE
  backstep::client backstep::harness backstep::replay backstep::server backstep::text
  nlohmann_json::nlohmann_json)

backstep_test(server THREADED
  addresses_test.cpp allocation_test.cpp server_test.cpp several_servers_test.cpp
  LINK backstep::heap_count backstep::server_runtime backstep::test_hosting backstep::udp)

add_subdirectory(app)
add_subdirectory(http)
add_subdirectory(platform)
add_subdirectory(runtime)
add_subdirectory(storage)
add_subdirectory(fleet)
