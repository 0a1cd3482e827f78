backstep_library(server_http http_api.cpp http_bodies.cpp)
target_link_libraries(backstep_server_http PUBLIC backstep::server_runtime
  PRIVATE backstep::sodium httplib::httplib $<BUILD_INTERFACE:nlohmann_json::nlohmann_json>)
