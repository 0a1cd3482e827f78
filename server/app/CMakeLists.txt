backstep_program(backstep-server arguments.cpp config_file.cpp main.cpp near_miss.cpp
  LINK backstep::examples backstep::server backstep::server_core backstep::text backstep::toml
       CLI11::CLI11)
target_compile_definitions(backstep-server PRIVATE BACKSTEP_VERSION="${PROJECT_VERSION}")
