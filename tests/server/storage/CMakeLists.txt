backstep_test(server_storage THREADED journal_test.cpp
  LINK backstep::server_storage backstep::test_hosting)
