backstep_library(server_telemetry log.cpp metrics.cpp)
backstep_publish_headers(backstep_server_telemetry ../include)
target_link_libraries(backstep_server_telemetry PUBLIC backstep::room backstep::server_platform
  PRIVATE backstep::prometheus $<BUILD_INTERFACE:nlohmann_json::nlohmann_json> spdlog::spdlog)
