backstep_test(protocol coding_test.cpp LINK backstep::impairment backstep::protocol)
