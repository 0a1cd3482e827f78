backstep_add_game(tally TYPE backstep::tally::Tally HEADER ../../support/tally.hpp)
backstep_configure(tally)
backstep_configure(tally_module)
backstep_add_game(tuned TYPE backstep::testing::Tuned HEADER ../../support/tuned.hpp)
backstep_configure(tuned)
backstep_configure(tuned_module)

backstep_test(cli commands_test.cpp replay_commands_test.cpp
  LINK backstep::compression backstep::examples backstep::harness backstep::replay)
add_dependencies(cli_tests backstep backstep-server tally_module tuned_module)
