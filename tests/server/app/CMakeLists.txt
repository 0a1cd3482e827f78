backstep_add_game(sprint TYPE backstep::testing::Sprint HEADER sprint.hpp)
set_target_properties(sprint_module PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)

backstep_test(server_app THREADED
  capacity_test.cpp crash_test.cpp delivery_test.cpp program_test.cpp upload_test.cpp
  LINK backstep::harness_http backstep::test_hosting)
add_dependencies(server_app_tests backstep backstep-server sprint_module trial_module)

backstep_test(workers THREADED builds_test.cpp isolation_test.cpp
  LINK backstep::harness_http backstep::test_hosting backstep::wild_players)
add_dependencies(workers_tests
  backstep backstep-server trial_module tuned_module wild_module wild2_module)

backstep_test(real_fleet THREADED fleet_test.cpp
  LINK backstep::harness_http backstep::test_hosting)
add_dependencies(real_fleet_tests backstep backstep-server trial_module tuned_module)
