backstep_test(client_core game_data_test.cpp LINK backstep::client_core backstep::room)
