backstep_library(server_storage
  data_folder.cpp
  desync_report_writer.cpp
  game_description.cpp
  key_value_log.cpp
  match_store.cpp
  migration.cpp
  recovery.cpp
  replay_writer.cpp
  unfinished_match.cpp
  journal/checkpoint_cache.cpp
  journal/journal.cpp
  journal/journal_thread.cpp
  journal/ring.cpp
  journal/ring_entry.cpp
  journal/tick_writer.cpp
  results/post_queue.cpp
  results/result_store.cpp
  results/results.cpp)
target_link_libraries(backstep_server_storage
  PUBLIC backstep::replay backstep::server_telemetry backstep::text
  PRIVATE backstep::schemas $<BUILD_INTERFACE:nlohmann_json::nlohmann_json>)
