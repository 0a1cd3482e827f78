backstep_bench(play play_bench.cpp LINK backstep::testing backstep::examples)
