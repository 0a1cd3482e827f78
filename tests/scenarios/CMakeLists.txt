# Rooms and clients together, in the simulator.
backstep_test(scenario
  chaos_test.cpp cheating_test.cpp contract_test.cpp desync_test.cpp joining_test.cpp
  machines_test.cpp messages_test.cpp mismatch_test.cpp presence_test.cpp rematch_test.cpp
  returning_test.cpp timing_test.cpp
  LINK backstep::compression backstep::harness backstep::heap_count backstep::test_scene)
