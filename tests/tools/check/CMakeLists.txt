backstep_add_game(gallery gallery.cpp)
backstep_configure(gallery)
backstep_configure(gallery_module)

add_subdirectory(classics)

backstep_test(check check_test.cpp gallery_test.cpp
  LINK gallery backstep::compression backstep::harness backstep::test_scene backstep::testing
       backstep::udp nlohmann_json::nlohmann_json)
add_dependencies(check_tests backstep backstep-server gallery_module)
