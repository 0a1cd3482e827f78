# This compiles the games' rules itself, so that it builds where the other examples do not.
# scripts/golden has the same list, for other compilers.
backstep_program(golden
  function_runs.cpp
  game_runs.cpp
  main.cpp
  trace.cpp
  ${PROJECT_SOURCE_DIR}/examples/arena/rules.cpp
  ${PROJECT_SOURCE_DIR}/examples/ballistics/ballistics.cpp
  LINK backstep::sim)
target_compile_options(golden PRIVATE $<$<CXX_COMPILER_ID:MSVC>:/bigobj /utf-8>)
target_compile_definitions(golden PRIVATE $<$<CXX_COMPILER_ID:MSVC>:_CRT_SECURE_NO_WARNINGS>)
add_test(NAME golden.RunsAgreeWithTheirPinnedDigests
         COMMAND golden ${CMAKE_CURRENT_SOURCE_DIR}/pinned)

if(BACKSTEP_TESTS)
  backstep_test(golden golden_test.cpp trace.cpp LINK ballistics)
endif()
