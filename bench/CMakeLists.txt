find_package(benchmark REQUIRED)

backstep_library(bench_table cores.cpp table.cpp)
target_link_libraries(backstep_bench_table PUBLIC benchmark::benchmark)

# backstep_bench(NAME SOURCES... LINK LIBRARIES...) declares the suite NAME_bench, which prints its
# rows through table.hpp. scripts/bench finds it by that name.
function(backstep_bench name)
  backstep_program(${name}_bench ${ARGN})
  target_link_libraries(${name}_bench PRIVATE backstep::bench_table)
endfunction()

file(GLOB suites CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(suite ${suites})
  cmake_path(GET suite PARENT_PATH folder)
  add_subdirectory(${folder})
endforeach()
