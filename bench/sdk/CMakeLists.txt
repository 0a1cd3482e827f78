backstep_bench(sdk sdk_bench.cpp stage.cpp ${PROJECT_SOURCE_DIR}/tests/support/heap.cpp
  LINK backstep::testing backstep::examples)
backstep_bench(recovery recovery_bench.cpp LINK backstep::testing backstep::examples)
