find_package(CLI11 REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(spdlog REQUIRED)
backstep_import(prometheus prometheus/text_serializer.h prometheus-cpp-core)

# The compiled library's classes depend on the options that it was built with, which only its
# pkg-config file tells.
find_package(PkgConfig REQUIRED)
pkg_check_modules(httplib REQUIRED IMPORTED_TARGET GLOBAL cpp-httplib)

backstep_library(server
  archive.cpp core.cpp core_backend.cpp data_folder.cpp desync_desk.cpp files.cpp http_api.cpp
  http_bodies.cpp job_thread.cpp journal.cpp journal_entry.cpp log.cpp match_tape.cpp metrics.cpp
  port.cpp recovery.cpp results.cpp ring.cpp room_reporter.cpp server.cpp settings.cpp
  state_json.cpp text.cpp tokens.cpp worker.cpp)
target_link_libraries(backstep_server PUBLIC backstep::sim
  PRIVATE backstep::room backstep::replay backstep::asio backstep::sodium backstep::prometheus
          nlohmann_json::nlohmann_json spdlog::spdlog PkgConfig::httplib)

backstep_program(backstep-server main.cpp LINK backstep::server backstep::examples CLI11::CLI11)
target_compile_definitions(backstep-server PRIVATE BACKSTEP_VERSION="${PROJECT_VERSION}")
