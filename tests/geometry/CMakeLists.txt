backstep_test(geometry geometry_test.cpp LINK backstep::math)
