# All of a client's logic. It has no socket, thread, clock or file.
backstep_library(client_core
  client_core.cpp
  corruptor.cpp
  connection/destination.cpp
  connection/desync_reporter.cpp
  connection/protocol_client.cpp
  connection/redialing_connection.cpp
  connection/standby.cpp
  prediction/event_tracker.cpp
  prediction/follower.cpp
  prediction/local_seats.cpp
  prediction/predictor.cpp
  room/member_list.cpp
  room/message_inbox.cpp
  room/message_outbox.cpp
  timing/frame_aligner.cpp
  timing/input_clock.cpp
  timing/link_estimate.cpp
  timing/playout_clock.cpp)
backstep_publish_headers(backstep_client_core ../include)
target_link_libraries(backstep_client_core PUBLIC backstep::impairment backstep::protocol
  PRIVATE backstep::compression)
