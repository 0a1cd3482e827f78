# Both ends of HTTP, for tests and benchmarks.
backstep_library(harness_http mock_http_server.cpp raw_connection.cpp test_http_client.cpp)
target_link_libraries(backstep_harness_http
  PUBLIC backstep::harness backstep::http_client backstep::http_server backstep::posix)
