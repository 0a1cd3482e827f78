backstep_library(server_runtime
  credentials.cpp room_reporter.cpp room_service.cpp settings.cpp worker.cpp worker_pool.cpp)
target_link_libraries(backstep_server_runtime PUBLIC backstep::server_net backstep::server_storage
  PRIVATE backstep::asio backstep::sodium)
