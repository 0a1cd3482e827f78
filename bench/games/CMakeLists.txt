backstep_bench(frame frame_bench.cpp LINK backstep::examples backstep::simulator)
backstep_bench(long_match long_match_bench.cpp
  LINK backstep::examples backstep::harness backstep::heap_count backstep::simulator)
