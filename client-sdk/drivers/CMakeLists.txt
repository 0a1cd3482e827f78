# What gives the core its datagrams, its time and its files.
backstep_library(client_drivers
  endpoint.cpp live_driver.cpp offline_room.cpp replay_driver.cpp session_logger.cpp
  udp_endpoint.cpp)
target_link_libraries(backstep_client_drivers
  PUBLIC backstep::client_core backstep::client_recording backstep::room backstep::udp)
