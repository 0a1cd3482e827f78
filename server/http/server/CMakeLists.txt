# An HTTP server that knows nothing of rooms.
backstep_library(http_server http_connection.cpp http_message.cpp http_server.cpp request_screen.cpp)
target_link_libraries(backstep_http_server PUBLIC backstep::transport
  PRIVATE backstep::http_parser backstep::server_platform $<BUILD_INTERFACE:backstep::restinio>)
