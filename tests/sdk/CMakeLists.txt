backstep_test(sdk c_test.cpp session_test.cpp
  LINK backstep::server backstep::test_scene backstep::test_support)
add_dependencies(sdk_tests backstep backstep-server backstep_c pilot pilot_csharp)
target_compile_definitions(sdk_tests PRIVATE
  C_LIBRARY="$<TARGET_FILE:backstep_c>"
  C_HEADER="${PROJECT_SOURCE_DIR}/client-sdk/include/backstep/client.h")
