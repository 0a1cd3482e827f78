backstep_bench(isolation isolation_bench.cpp busy_server.cpp
  LINK backstep::harness backstep::harness_http backstep::wild_players
       nlohmann_json::nlohmann_json)
add_dependencies(isolation_bench backstep backstep-server wild_module)
