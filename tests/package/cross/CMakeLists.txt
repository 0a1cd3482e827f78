# What scripts/cross builds: the SDK as a game's subfolder, and a client for `arena`.
cmake_minimum_required(VERSION 3.25)
project(cross CXX)

set(root ${CMAKE_CURRENT_SOURCE_DIR}/../../..)
add_subdirectory(${root} backstep)
add_subdirectory(${root}/tests/tools/check/classics classics)

add_executable(player player.cpp ${root}/examples/arena/bot.cpp ${root}/examples/arena/rules.cpp)
target_include_directories(player PRIVATE ${root}/examples)
target_link_libraries(player PRIVATE backstep::client)
if(MINGW)
  target_link_options(player PRIVATE -static)
endif()
