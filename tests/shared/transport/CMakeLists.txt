backstep_test(transport connection_test.cpp handshake_test.cpp recall_test.cpp
  LINK backstep::harness backstep::impairment)
backstep_test(udp THREADED socket_test.cpp LINK backstep::udp)
