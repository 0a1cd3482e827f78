backstep_test(server_fleet THREADED agones_test.cpp
  LINK backstep::server_fleet backstep::test_hosting backstep::harness_http)
add_dependencies(server_fleet_tests backstep backstep-server trial_module)
