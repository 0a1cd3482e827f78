backstep_library(load frame_scheduler.cpp shared_socket.cpp)
target_link_libraries(backstep_load PUBLIC backstep::client backstep::posix)
