backstep_library(server_redis redis_connection.cpp store_url.cpp)
target_link_libraries(backstep_server_redis PUBLIC backstep::server_fleet
  PRIVATE backstep::hiredis CURL::libcurl)
