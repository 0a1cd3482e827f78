backstep_library(impairment impaired_link.cpp)
target_link_libraries(backstep_impairment PUBLIC backstep::transport)
