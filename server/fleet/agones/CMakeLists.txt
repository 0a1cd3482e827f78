backstep_library(server_agones agones.cpp agones_policy.cpp)
backstep_publish_headers(backstep_server_agones ../../include)
target_link_libraries(backstep_server_agones PUBLIC backstep::room
  PRIVATE backstep::http_client backstep::server_platform
          $<BUILD_INTERFACE:nlohmann_json::nlohmann_json>)
