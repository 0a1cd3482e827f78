backstep_bench(server server_bench.cpp cores.cpp echo.cpp http_rows.cpp loaded_server.cpp
  ${PROJECT_SOURCE_DIR}/tests/support/process.cpp
  LINK backstep::server backstep::examples backstep::crowd httplib::httplib)
add_dependencies(server_bench backstep)
