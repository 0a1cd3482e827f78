backstep_test(server_http THREADED
  http_api_test.cpp openapi_document.cpp openapi_test.cpp request_pool_test.cpp
  results_test.cpp rooms_test.cpp
  LINK backstep::harness_http backstep::server_http backstep::test_hosting)
target_compile_definitions(server_http_tests PRIVATE
  OPENAPI_FILE="${PROJECT_SOURCE_DIR}/docs/openapi.json")

backstep_test(http_client THREADED client/http_client_test.cpp LINK backstep::harness_http)
backstep_test(http_server THREADED server/http_server_test.cpp LINK backstep::harness_http)
