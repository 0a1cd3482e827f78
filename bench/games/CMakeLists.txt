backstep_bench(frame frame_bench.cpp LINK backstep::testing backstep::examples)
backstep_bench(long_match long_match_bench.cpp ${PROJECT_SOURCE_DIR}/tests/support/heap.cpp
  LINK backstep::testing backstep::examples)
