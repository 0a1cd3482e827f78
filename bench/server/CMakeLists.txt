backstep_bench(server server_bench.cpp cores.cpp echo.cpp http_rows.cpp loaded_server.cpp
  LINK backstep::client_drivers backstep::examples backstep::harness backstep::load backstep::server
       backstep::server_net httplib::httplib)
add_dependencies(server_bench backstep)
