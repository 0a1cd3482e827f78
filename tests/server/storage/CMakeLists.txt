backstep_test(server_storage THREADED restart_test.cpp
  LINK backstep::server_storage backstep::test_hosting)
