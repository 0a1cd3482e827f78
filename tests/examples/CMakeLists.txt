backstep_test(arena arena_test.cpp LINK backstep::examples backstep::testing)
add_dependencies(arena_tests arena_module)
target_compile_definitions(arena_tests PRIVATE ARENA_MODULE="$<TARGET_FILE:arena_module>")

backstep_test(duel duel_test.cpp LINK backstep::examples backstep::testing)
backstep_test(rts rts_test.cpp
  LINK backstep::examples backstep::heap_count backstep::test_support backstep::testing)
