# What was written for release 0.1.0, or by it, goes on working. See README.md.

# These stand for a user's targets, so they see no private header.
backstep_add_game(tug TYPE Tug HEADER tug.hpp)
add_executable(tug_client tug_client.cpp)
target_link_libraries(tug_client PRIVATE tug backstep::client backstep::testing)

# These see the release's headers, and none of today's. To the linter those are the system's.
add_library(sums_module MODULE sums.c)
set_target_properties(sums_module PROPERTIES PREFIX "" OUTPUT_NAME sums)
add_library(release_layout OBJECT layout.c)
target_compile_definitions(release_layout PRIVATE LAYOUT=release_layout)
foreach(target sums_module release_layout)
  backstep_configure(${target})
  target_include_directories(${target} SYSTEM PRIVATE headers)
endforeach()

backstep_test(release data_folder_test.cpp layout.c release_test.cpp
  LINK release_layout backstep::client backstep::harness backstep::server
       nlohmann_json::nlohmann_json)
add_dependencies(release_tests backstep backstep-server sums_module tug_client tug_module)
target_compile_definitions(release_tests PRIVATE
  LAYOUT=current_layout
  RELEASE_DATA="${CMAKE_CURRENT_SOURCE_DIR}/data"
  TUG_CLIENT="$<TARGET_FILE:tug_client>"
  TUG_MODULE="$<TARGET_FILE:tug_module>")
