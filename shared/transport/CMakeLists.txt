# Encrypted connections over any datagrams. It knows nothing of games, and opens no socket.
backstep_library(transport
  address.cpp
  cipher.cpp
  connection/channel.cpp
  connection/connection.cpp
  connection/inbox.cpp
  connection/outbox.cpp
  connection/pacer.cpp
  connection/packet_protection.cpp
  entropy.cpp
  handshake/acceptor.cpp
  handshake/dialer.cpp
  handshake/handshake.cpp
  handshake/ticket.cpp
  handshake/token.cpp)
target_link_libraries(backstep_transport PUBLIC backstep::base PRIVATE backstep::sodium)
if(WIN32)
  target_link_libraries(backstep_transport PRIVATE ws2_32)
  # Keeps the macros of <windows.h> away from the other files.
  set_source_files_properties(address.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
endif()
