backstep_test(server_app THREADED program_test.cpp LINK backstep::test_hosting)
add_dependencies(server_app_tests backstep backstep-server trial_module)
