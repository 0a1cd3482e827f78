backstep_bench(compile compile_bench.cpp)
target_compile_definitions(compile_bench PRIVATE
  COMPILER="${CMAKE_CXX_COMPILER}" SOURCE_FOLDER="${PROJECT_SOURCE_DIR}")
