backstep_library(server_storage
  archive.cpp
  data_folder.cpp
  desync_report_writer.cpp
  journal.cpp
  journal_entry.cpp
  journal_writer.cpp
  recovery.cpp
  results.cpp
  ring.cpp)
target_link_libraries(backstep_server_storage
  PUBLIC backstep::replay backstep::server_telemetry backstep::text
  PRIVATE backstep::schemas $<BUILD_INTERFACE:nlohmann_json::nlohmann_json>)
