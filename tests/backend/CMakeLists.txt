# These play a dozen bots at once in real time, so they want optimized programs for this machine.
if(CMAKE_CROSSCOMPILING OR NOT CMAKE_BUILD_TYPE STREQUAL "Release")
  return()
endif()

find_package(Python3 3.11 REQUIRED COMPONENTS Interpreter)

# python_test(NAME MODULE) runs a module of unit tests against the built server and bots.
function(python_test name module)
  add_test(NAME backend.${name}
    COMMAND Python3::Interpreter -B -m unittest --verbose ${module}
    WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
  set_tests_properties(backend.${name} PROPERTIES
    ENVIRONMENT BACKSTEP_TEST_PROGRAMS=$<TARGET_FILE_DIR:backstep-server>)
endfunction()

python_test(TheExampleOpensRoomsAndKeepsResults example_test)
python_test(EachMatchHasOneTrueResultThroughKills kill_test)
