backstep_library(test_storage stored_scene.cpp)
target_link_libraries(backstep_test_storage
  PUBLIC backstep::server_storage backstep::test_disk backstep::test_scene)

# On a simulated disk.
backstep_test(storage
  bad_disk_test.cpp checkpoint_cache_test.cpp durable_room_test.cpp key_value_log_test.cpp
  promise_test.cpp result_store_test.cpp
  LINK backstep::examples backstep::harness backstep::test_storage)

# On the real one.
backstep_test(server_storage THREADED restart_test.cpp
  LINK backstep::server_storage backstep::test_hosting)
