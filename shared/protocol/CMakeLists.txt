# What a room and a client say to each other over a connection.
backstep_library(protocol
  compatibility.cpp input_window.cpp messages.cpp tick_packets.cpp tick_stream.cpp)
target_link_libraries(backstep_protocol PUBLIC backstep::sim backstep::transport
  PRIVATE backstep::schemas)
