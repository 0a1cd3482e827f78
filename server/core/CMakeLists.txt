# Puts the other parts together.
backstep_library(server_core server_core.cpp)
target_link_libraries(backstep_server_core PUBLIC backstep::server_agones backstep::server_http)
