# An HTTP server that knows nothing of rooms.
backstep_library(http_server http_codec.cpp http_connection.cpp http_message.cpp http_server.cpp)
target_link_libraries(backstep_http_server PUBLIC backstep::transport
  PRIVATE backstep::asio backstep::server_platform $<BUILD_INTERFACE:backstep::beast>
          $<BUILD_INTERFACE:nlohmann_json::nlohmann_json>)
