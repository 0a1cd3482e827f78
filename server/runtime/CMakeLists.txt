add_subdirectory(worker)

backstep_library(server_runtime
  address_option.cpp
  build_service.cpp
  credentials.cpp
  result_service.cpp
  room_service.cpp
  settings.cpp
  builds/build_catalog.cpp
  builds/build_copies.cpp
  builds/data_copies.cpp
  supervisor/fault.cpp
  supervisor/fleet_driver.cpp
  supervisor/request_queue.cpp
  supervisor/room_reporter.cpp
  supervisor/room_scheduler.cpp
  supervisor/room_table.cpp
  supervisor/supervised_room.cpp
  supervisor/supervisor.cpp
  supervisor/watchdog.cpp
  supervisor/worker_pool.cpp
  supervisor/worker_slots.cpp)
target_link_libraries(backstep_server_runtime PUBLIC backstep::server_redis backstep::server_worker
  PRIVATE backstep::loader backstep::sodium backstep::udp)
