backstep_library(server_platform files.cpp job_thread.cpp)
target_link_libraries(backstep_server_platform PUBLIC backstep::posix Threads::Threads)
