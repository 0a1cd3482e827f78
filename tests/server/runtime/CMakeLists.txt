backstep_test(server_runtime blame_test.cpp messages_test.cpp LINK backstep::server_runtime)
