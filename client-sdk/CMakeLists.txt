backstep_library(client
  carrier.cpp client_core.cpp client_network.cpp destination.cpp desync_reporter.cpp
  event_tracker.cpp follower.cpp input_clock.cpp link_estimate.cpp live_driver.cpp local_seats.cpp
  narrator.cpp offline_room.cpp playout_clock.cpp predictor.cpp recorder.cpp recording_writer.cpp
  replay_driver.cpp server_link.cpp session.cpp)
target_link_libraries(backstep_client PUBLIC backstep::sim
  PRIVATE backstep::protocol backstep::replay backstep::room Threads::Threads backstep::udp)
