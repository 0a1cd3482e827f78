backstep_bench(isolation isolation_bench.cpp LINK backstep::bench_programs backstep::wild_players)
