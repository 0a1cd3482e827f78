# Rooms and clients together, in the simulator.
backstep_library(test_scene probe.cpp scene.cpp)
target_link_libraries(backstep_test_scene PUBLIC backstep::examples backstep::testing)

backstep_test(play
  chaos_test.cpp cheating_test.cpp contract_test.cpp desync_test.cpp joining_test.cpp
  returning_test.cpp timing_test.cpp
  LINK backstep::test_scene backstep::heap_count)
