# Outgoing HTTP, which knows nothing of the server.
backstep_library(http_client http_client.cpp)
target_link_libraries(backstep_http_client PUBLIC backstep::base PRIVATE CURL::libcurl)
