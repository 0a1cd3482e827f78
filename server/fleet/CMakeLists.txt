backstep_library(server_fleet agones.cpp agones_policy.cpp)
backstep_publish_headers(backstep_server_fleet ../include)
target_link_libraries(backstep_server_fleet PUBLIC backstep::room
  PRIVATE backstep::http_client backstep::server_platform
          $<BUILD_INTERFACE:nlohmann_json::nlohmann_json>)
