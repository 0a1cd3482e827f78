backstep_test(text json_writer_test.cpp state_json_test.cpp LINK backstep::text)
