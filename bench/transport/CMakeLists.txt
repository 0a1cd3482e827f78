backstep_bench(transport transport_bench.cpp LINK backstep::harness backstep::impairment)
