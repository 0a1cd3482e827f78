backstep_library(server_platform
  files.cpp job_thread.cpp mapped_file.cpp memory.cpp system_disk.cpp)
target_link_libraries(backstep_server_platform PUBLIC backstep::posix Threads::Threads
  PRIVATE backstep::math)
