# This compiles the games' rules itself, so that it builds where the other examples do not.
# scripts/golden reads the same list, for other compilers.
file(STRINGS sources.txt sources)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS sources.txt)
list(TRANSFORM sources PREPEND ${PROJECT_SOURCE_DIR}/)
backstep_program(golden ${sources} LINK backstep::sim backstep::test_support)
target_include_directories(golden PRIVATE ${PROJECT_SOURCE_DIR}/examples)
target_compile_options(golden PRIVATE $<$<CXX_COMPILER_ID:MSVC>:/bigobj /utf-8>)
target_compile_definitions(golden PRIVATE $<$<CXX_COMPILER_ID:MSVC>:_CRT_SECURE_NO_WARNINGS>)
add_test(NAME golden.RunsAgreeWithTheirPinnedDigests
         COMMAND golden ${CMAKE_CURRENT_SOURCE_DIR}/pinned)

if(BACKSTEP_TESTS)
  backstep_test(golden golden_test.cpp trace.cpp LINK ballistics)
endif()
