backstep_bench(play play_bench.cpp LINK backstep::examples backstep::simulator)
