backstep_test(room
  command_queue_test.cpp input_inbox_test.cpp route_table_test.cpp sealer_test.cpp seating_test.cpp
  LINK backstep::room)
