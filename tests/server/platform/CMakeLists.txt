backstep_test(server_platform THREADED job_thread_test.cpp pipe_test.cpp
  LINK backstep::harness backstep::server_platform)
