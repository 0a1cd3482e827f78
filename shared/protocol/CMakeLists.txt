backstep_library(protocol
  address.cpp
  channel.cpp
  cipher.cpp
  compression.cpp
  connection.cpp
  dialer.cpp
  entropy.cpp
  envelope.cpp
  gatekeeper.cpp
  handshake.cpp
  inbox.cpp
  input_window.cpp
  link.cpp
  messages.cpp
  outbox.cpp
  pacer.cpp
  tick_packets.cpp
  tick_stream.cpp
  ticket.cpp
  token.cpp)
target_link_libraries(backstep_protocol PUBLIC backstep::sim
  PRIVATE backstep::schemas backstep::sodium backstep::zstd)
if(WIN32)
  target_link_libraries(backstep_protocol PRIVATE ws2_32)
  # Keeps the macros of <windows.h> away from the other files.
  set_source_files_properties(address.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
endif()
