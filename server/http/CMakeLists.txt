add_subdirectory(client)
add_subdirectory(server)

backstep_library(server_http
  access_policy.cpp bucket.cpp health_probe.cpp http_api.cpp http_bodies.cpp request_pool.cpp
  result_poster.cpp routes.cpp sender_thread.cpp uploader.cpp)
target_link_libraries(backstep_server_http
  PUBLIC backstep::http_client backstep::http_server backstep::server_runtime
  PRIVATE backstep::sodium $<BUILD_INTERFACE:nlohmann_json::nlohmann_json>)
