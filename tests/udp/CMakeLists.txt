backstep_test(udp socket_test.cpp LINK backstep::udp)
