add_subdirectory(agones)
add_subdirectory(redis)

# It has no socket, thread or clock of its own, so it also runs in the simulator.
backstep_library(server_fleet
  fleet.cpp
  fleet_results.cpp
  locator.cpp
  mailbox.cpp
  referrals.cpp
  registry.cpp
  remote_requests.cpp
  replication/match_image.cpp
  replication/replica.cpp
  replication/replicator.cpp
  store/records.cpp
  store/transaction.cpp
  transfer/arrivals.cpp
  transfer/departures.cpp
  transfer/sweeper.cpp
  transfer/takeovers.cpp)
target_link_libraries(backstep_server_fleet PUBLIC backstep::server_storage
  PRIVATE backstep::schemas)
