# They run the `backstep` program, and find it as the tests do.
set(process ${PROJECT_SOURCE_DIR}/tests/support/process.cpp)
backstep_bench(replay replay_bench.cpp ${process} LINK backstep::examples backstep::replay)
backstep_bench(check check_bench.cpp ${process} LINK backstep::examples backstep::testing)
add_dependencies(replay_bench backstep)
add_dependencies(check_bench backstep)
