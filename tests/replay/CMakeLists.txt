backstep_add_game(tally TYPE backstep::tally::Tally HEADER tally.hpp)
backstep_configure(tally)
backstep_configure(tally_module)

backstep_test(replay commands_test.cpp files_test.cpp sdk_test.cpp
  LINK backstep::examples backstep::replay backstep::test_support backstep::testing backstep::udp)
target_compile_definitions(replay_tests PRIVATE REPLAY_DATA="${CMAKE_CURRENT_SOURCE_DIR}/data")
add_dependencies(replay_tests backstep tally_module)
