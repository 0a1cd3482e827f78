find_package(benchmark REQUIRED)

# backstep_bench(NAME SOURCES... LINK LIBRARIES...) declares the program NAME_bench.
function(backstep_bench name)
  backstep_program(${name}_bench ${ARGN})
  target_link_libraries(${name}_bench PRIVATE benchmark::benchmark_main)
endfunction()

file(GLOB suites CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(suite ${suites})
  cmake_path(GET suite PARENT_PATH folder)
  add_subdirectory(${folder})
endforeach()
