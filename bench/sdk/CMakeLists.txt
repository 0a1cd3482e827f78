backstep_bench(sdk sdk_bench.cpp stage.cpp
  LINK backstep::examples backstep::heap_count backstep::replay backstep::simulator)
backstep_bench(recovery recovery_bench.cpp LINK backstep::examples backstep::simulator)
backstep_bench(lobby lobby_bench.cpp LINK backstep::client backstep::examples backstep::simulator)
