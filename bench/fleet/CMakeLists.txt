backstep_bench(fleet fleet_bench.cpp LINK backstep::bench_programs)
