backstep_bench(server server_bench.cpp echo.cpp http_rows.cpp loaded_server.cpp
  LINK backstep::client_drivers backstep::examples backstep::harness backstep::harness_http
       backstep::load backstep::server backstep::server_net)
add_dependencies(server_bench backstep)
