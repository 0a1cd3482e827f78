backstep_test(transport coding_test.cpp connection_test.cpp handshake_test.cpp LINK backstep::protocol)
target_compile_definitions(transport_tests PRIVATE
  REFERENCE_TOKEN_PATH="${CMAKE_CURRENT_SOURCE_DIR}/data/reference.token")
