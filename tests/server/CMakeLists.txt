backstep_add_game(trial TYPE backstep::testing::Trial HEADER trial.hpp)
set_target_properties(trial_module PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)

backstep_test(server agones_test.cpp journal_test.cpp program_test.cpp server_test.cpp
  LINK backstep::server backstep::client backstep::replay backstep::udp backstep::test_support
       backstep::heap_count backstep::text nlohmann_json::nlohmann_json httplib::httplib)
add_dependencies(server_tests backstep backstep-server trial_module)
target_compile_definitions(server_tests PRIVATE
  REFERENCE_TOKEN_PATH="${PROJECT_SOURCE_DIR}/tests/protocol/data/reference.token")
