backstep_library(test_support process.cpp)
