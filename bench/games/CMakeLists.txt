# Both play in the simulator, so they need no benchmark library.
backstep_program(frame_bench frame_bench.cpp LINK backstep::testing backstep::examples)
backstep_program(long_match_bench long_match_bench.cpp ${PROJECT_SOURCE_DIR}/tests/support/heap.cpp
  LINK backstep::testing backstep::examples)
