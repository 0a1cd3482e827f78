# All of a server's logic. It has no socket, thread, clock or file.
backstep_library(room
  desync/desync_detector.cpp
  desync/desync_votes.cpp
  host/checkpoint.cpp
  host/host.cpp
  host/hosted_match.cpp
  host/late_arrivals.cpp
  host/listener.cpp
  host/match_factory.cpp
  host/room.cpp
  host/room_set.cpp
  membership/member.cpp
  membership/membership.cpp
  membership/message_relay.cpp
  membership/presence.cpp
  membership/presence_feed.cpp
  membership/rematch_vote.cpp
  membership/seating.cpp
  membership/tick_exchange.cpp
  sealing/command_queue.cpp
  sealing/input_inbox.cpp
  sealing/sealer.cpp
  sealing/tick_log.cpp)
target_link_libraries(backstep_room PUBLIC backstep::protocol PRIVATE backstep::compression)
