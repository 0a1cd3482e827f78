backstep_bench(geometry geometry_bench.cpp LINK backstep::math)
