# What the tests, the fuzzers and the benchmarks share. Link what a header needs beside it.
backstep_library(harness process.cpp redis_server.cpp)
add_subdirectory(heap)
add_subdirectory(http)
add_subdirectory(wild)
