backstep_test(server_fleet THREADED agones_test.cpp
  LINK backstep::server_agones backstep::test_hosting backstep::harness_http)
add_dependencies(server_fleet_tests backstep backstep-server trial_module)

backstep_library(test_fleet fleet_scene.cpp simulated_server.cpp store_model.cpp)
target_link_libraries(backstep_test_fleet PUBLIC backstep::server_fleet backstep::test_storage)

# With a model of the store.
backstep_test(fleet failover_test.cpp fleet_promise_test.cpp move_test.cpp LINK backstep::test_fleet)

# With redis-server.
backstep_test(redis THREADED redis_test.cpp
  LINK backstep::harness backstep::server_redis backstep::test_fleet)
