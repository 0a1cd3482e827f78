# Games and samples that several suites use. Link what a header needs beside it.
backstep_library(test_support)
target_compile_definitions(backstep_test_support INTERFACE
  TEST_DATA="${CMAKE_CURRENT_SOURCE_DIR}/data")
