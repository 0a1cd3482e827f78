find_package(GTest REQUIRED)
include(GoogleTest)

# backstep_test(NAME SOURCES... LINK LIBRARIES...) declares the program NAME_tests.
function(backstep_test name)
  backstep_program(${name}_tests ${ARGN})
  target_link_libraries(${name}_tests PRIVATE GTest::gtest_main)
  gtest_discover_tests(${name}_tests TEST_PREFIX ${name}. DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60)
endfunction()

# The folders mirror the source tree.
file(GLOB suites CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(suite ${suites})
  cmake_path(GET suite PARENT_PATH folder)
  add_subdirectory(${folder})
endforeach()
