backstep_library(server_fleet agones.cpp)
backstep_publish_headers(backstep_server_fleet ../include)
target_link_libraries(backstep_server_fleet PUBLIC backstep::room
  PRIVATE backstep::server_platform httplib::httplib $<BUILD_INTERFACE:nlohmann_json::nlohmann_json>)
