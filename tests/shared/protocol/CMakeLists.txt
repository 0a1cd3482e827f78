backstep_test(protocol coding_test.cpp compatibility_test.cpp
  LINK backstep::impairment backstep::protocol)
