backstep_bench(replay replay_bench.cpp LINK backstep::examples backstep::harness backstep::replay)
backstep_bench(check check_bench.cpp LINK backstep::examples backstep::harness backstep::testing)
add_dependencies(replay_bench backstep)
add_dependencies(check_bench backstep)
