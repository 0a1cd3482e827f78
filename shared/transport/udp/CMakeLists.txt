backstep_library(udp resolver.cpp socket.cpp)
target_link_libraries(backstep_udp PUBLIC backstep::transport PRIVATE backstep::asio)
# Nothing waits on these sockets, so each would pay for an epoll set that is never asked: two more
# descriptors, and a wake-up call for every datagram.
target_compile_definitions(backstep_udp PRIVATE ASIO_DISABLE_EPOLL)
