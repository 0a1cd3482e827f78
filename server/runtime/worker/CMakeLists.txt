# All of the server that runs a game's code. It sees neither the key nor the supervisor.
backstep_library(server_worker
  messages.cpp room_relay.cpp running_worker.cpp vitals.cpp watched_game.cpp worker.cpp
  worker_main.cpp)
target_link_libraries(backstep_server_worker PUBLIC backstep::server_net backstep::server_storage
  PRIVATE $<BUILD_INTERFACE:backstep::cereal>)
