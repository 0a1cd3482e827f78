backstep_library(server
  agones.cpp archive.cpp core.cpp core_backend.cpp data_folder.cpp desync_desk.cpp files.cpp
  http_api.cpp http_bodies.cpp job_thread.cpp journal.cpp journal_entry.cpp log.cpp match_tape.cpp
  metrics.cpp port.cpp recovery.cpp results.cpp ring.cpp room_reporter.cpp server.cpp settings.cpp
  tokens.cpp worker.cpp)
target_link_libraries(backstep_server PUBLIC backstep::sim
  PRIVATE backstep::room backstep::replay backstep::asio backstep::sodium backstep::prometheus
          backstep::text $<BUILD_INTERFACE:nlohmann_json::nlohmann_json> spdlog::spdlog httplib::httplib)

# Unlike the SDK, it is not written to compile as one file.
set_target_properties(backstep_server PROPERTIES UNITY_BUILD OFF)

backstep_program(backstep-server main.cpp option_text.cpp
  LINK backstep::server backstep::examples backstep::text CLI11::CLI11)
target_compile_definitions(backstep-server PRIVATE BACKSTEP_VERSION="${PROJECT_VERSION}")
