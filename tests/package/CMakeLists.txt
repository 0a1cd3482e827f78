# The scripts build these files in projects of their own. Here they meet the warnings and the linter.
set(starter ${PROJECT_SOURCE_DIR}/examples/starter)
add_library(package_sources OBJECT
  consumers/match.cpp consumers/no_exceptions.cpp consumers/only_c.c consumers/only_maths.cpp
  consumers/own_asio.cpp cross/player.cpp ${starter}/determinism_test.cpp ${starter}/main.cpp)
backstep_configure(package_sources)
set_target_properties(package_sources PROPERTIES UNITY_BUILD OFF)
target_include_directories(package_sources PRIVATE ${starter} ${PROJECT_SOURCE_DIR}/examples)
target_link_libraries(package_sources
  PRIVATE backstep::asio backstep::client backstep::server backstep::testing)
