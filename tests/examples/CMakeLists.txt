backstep_test(arena arena_test.cpp LINK backstep::examples backstep::simulator)
add_dependencies(arena_tests arena_module)
target_compile_definitions(arena_tests PRIVATE ARENA_MODULE="$<TARGET_FILE:arena_module>")

backstep_test(duel duel_test.cpp LINK backstep::examples backstep::simulator)
backstep_test(rts rts_test.cpp
  LINK backstep::examples backstep::harness backstep::heap_count backstep::replay
       backstep::simulator)

backstep_test(manual manual_test.cpp LINK backstep::harness backstep::testing backstep::simulator)
target_compile_definitions(manual_tests PRIVATE SOURCE_FOLDER="${PROJECT_SOURCE_DIR}")
add_library(readme OBJECT readme.cpp)
backstep_configure(readme)
target_link_libraries(readme PRIVATE backstep::client)
backstep_test(ported ported_test.cpp LINK backstep::examples)

backstep_test(live THREADED live_test.cpp
  LINK backstep::client backstep::examples backstep::server backstep::harness
       nlohmann_json::nlohmann_json)
add_dependencies(live_tests backstep backstep-server ported_module)
