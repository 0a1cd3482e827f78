backstep_bench(replay replay_bench.cpp LINK backstep::examples backstep::replay)
