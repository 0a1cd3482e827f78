backstep_library(room
  command_queue.cpp desync_watch.cpp host.cpp hosted_match.cpp input_inbox.cpp member.cpp
  member_hearing.cpp room.cpp room_membership.cpp saved_game.cpp sealer.cpp seating.cpp
  tick_log.cpp)
target_link_libraries(backstep_room PUBLIC backstep::protocol backstep::replay)
