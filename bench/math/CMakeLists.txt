find_library(BACKSTEP_FIXMATH NAMES fixmath libfixmath REQUIRED)

backstep_bench(math math_bench.cpp LINK backstep::math ${BACKSTEP_FIXMATH})
backstep_program(math_sweep sweep.cpp LINK backstep::math)
