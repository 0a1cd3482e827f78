backstep_test(cli commands_test.cpp LINK backstep::test_support)
add_dependencies(cli_tests backstep backstep-server)
