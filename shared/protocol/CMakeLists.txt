backstep_library(protocol
  address.cpp
  channel.cpp
  cipher.cpp
  connection.cpp
  dialer.cpp
  entropy.cpp
  envelope.cpp
  gatekeeper.cpp
  handshake.cpp
  inbox.cpp
  link.cpp
  outbox.cpp
  pacer.cpp
  ticket.cpp
  token.cpp)
target_include_directories(backstep_protocol PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/shared/sim/include>)
target_link_libraries(backstep_protocol PRIVATE backstep::sodium)
if(WIN32)
  target_link_libraries(backstep_protocol PRIVATE ws2_32)
endif()
