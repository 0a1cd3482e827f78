backstep_test(replay files_test.cpp
  LINK backstep::compression backstep::examples backstep::harness backstep::replay)
