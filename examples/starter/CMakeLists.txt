cmake_minimum_required(VERSION 3.25)
project(pong CXX)

set(BACKSTEP_GIT "" CACHE STRING "A git URL to build Backstep from, in place of an installed one")
if(BACKSTEP_GIT)
  include(FetchContent)
  FetchContent_Declare(backstep GIT_REPOSITORY ${BACKSTEP_GIT} GIT_TAG origin/HEAD)
  FetchContent_MakeAvailable(backstep)
else()
  find_package(backstep 0.1 REQUIRED)
endif()

# Makes the library `pong` for the client, and pong.so for the server.
backstep_add_game(pong TYPE Pong HEADER pong.hpp)

option(PONG_CLIENT "Build the client and the test" ON)
if(PONG_CLIENT)
  add_executable(play main.cpp)
  target_link_libraries(play PRIVATE pong backstep::client)

  enable_testing()
  add_executable(determinism_test determinism_test.cpp)
  target_link_libraries(determinism_test PRIVATE pong backstep::testing)
  add_test(NAME determinism COMMAND determinism_test)
endif()
