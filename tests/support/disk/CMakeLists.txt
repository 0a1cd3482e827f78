backstep_library(test_disk simulated_disk.cpp)
target_link_libraries(backstep_test_disk PUBLIC backstep::math backstep::server_platform)
