backstep_library(server_storage
  data_folder.cpp
  desync_report_writer.cpp
  journal.cpp
  journal_thread.cpp
  key_value_log.cpp
  match_store.cpp
  migration.cpp
  post_queue.cpp
  recovery.cpp
  replay_writer.cpp
  result_store.cpp
  results.cpp
  ring.cpp
  ring_entry.cpp
  room_journal.cpp
  unfinished_match.cpp)
target_link_libraries(backstep_server_storage
  PUBLIC backstep::replay backstep::server_telemetry backstep::text
  PRIVATE backstep::schemas $<BUILD_INTERFACE:nlohmann_json::nlohmann_json>)
