backstep_library(client_recording history.cpp recorder.cpp recording_writer.cpp)
backstep_publish_headers(backstep_client_recording ../include)
target_link_libraries(backstep_client_recording PUBLIC backstep::impairment backstep::replay
  PRIVATE Threads::Threads)
