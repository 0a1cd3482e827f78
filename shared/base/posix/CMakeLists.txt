backstep_library(posix descriptor.cpp)
target_link_libraries(backstep_posix PUBLIC backstep::base)
