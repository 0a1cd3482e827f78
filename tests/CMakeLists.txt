add_subdirectory(support)
if(NOT BACKSTEP_TESTS)
  if(BACKSTEP_GOLDEN)
    add_subdirectory(golden)
  else()
    add_subdirectory(support/disk)
    add_subdirectory(fuzz)
  endif()
  return()
endif()

find_package(GTest REQUIRED)
include(GoogleTest)

# backstep_test(NAME [THREADED] SOURCES... LINK LIBRARIES...) declares the program NAME_tests.
# THREADED says that its tests start threads, and adds it to those that run under ThreadSanitizer.
add_custom_target(threaded_tests)
function(backstep_test name)
  cmake_parse_arguments(PARSE_ARGV 1 arg THREADED "" "")
  backstep_program(${name}_tests ${arg_UNPARSED_ARGUMENTS})
  target_link_libraries(${name}_tests PRIVATE backstep::test_support GTest::gtest_main)
  if(arg_THREADED)
    add_dependencies(threaded_tests ${name}_tests)
    set(properties PROPERTIES LABELS threaded)
  endif()
  gtest_discover_tests(${name}_tests TEST_PREFIX ${name}. ${properties}
                       DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60)
endfunction()

add_subdirectory(support/disk)
add_subdirectory(support/scene)

# These mirror the source tree.
foreach(suite base math protocol replay room sim text transport)
  add_subdirectory(shared/${suite})
endforeach()
add_subdirectory(client-sdk)
add_subdirectory(client-sdk/core)
add_subdirectory(server)
add_subdirectory(tools/check)
add_subdirectory(tools/cli)
add_subdirectory(examples)

# These cut across it.
add_subdirectory(backend)
add_subdirectory(golden)
add_subdirectory(layers)
add_subdirectory(package)
add_subdirectory(release)
add_subdirectory(scenarios)
