backstep_test(server_http THREADED http_test.cpp LINK backstep::test_hosting httplib::httplib)
