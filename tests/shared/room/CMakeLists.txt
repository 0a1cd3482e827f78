backstep_test(room route_table_test.cpp LINK backstep::room)
