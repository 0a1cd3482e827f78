backstep_library(compression compression.cpp)
target_link_libraries(backstep_compression PUBLIC backstep::base PRIVATE backstep::zstd)
