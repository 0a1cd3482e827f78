# The real programs under load, for several suites.
backstep_library(bench_programs busy_server.cpp server_program.cpp spread.cpp)
target_link_libraries(backstep_bench_programs
  PUBLIC backstep::bench_table backstep::harness backstep::harness_http nlohmann_json::nlohmann_json)
add_dependencies(backstep_bench_programs backstep backstep-server wild_module)
