backstep_library(udp socket.cpp)
target_link_libraries(backstep_udp PUBLIC backstep::protocol PRIVATE backstep::asio)
