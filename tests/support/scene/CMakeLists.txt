backstep_library(test_scene probe.cpp scene.cpp)
target_link_libraries(backstep_test_scene PUBLIC backstep::examples backstep::simulator)
