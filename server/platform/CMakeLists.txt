backstep_library(server_platform
  child_process.cpp files.cpp job_queue.cpp job_thread.cpp mapped_file.cpp memory.cpp pipe.cpp
  shared_memory.cpp system_disk.cpp)
target_link_libraries(backstep_server_platform PUBLIC backstep::posix Threads::Threads
  PRIVATE backstep::math)
