# It times frames inside a simulated match, which a benchmark library's loop does not fit.
backstep_program(arena_bench arena_bench.cpp LINK arena backstep::testing)
