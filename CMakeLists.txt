cmake_minimum_required(VERSION 3.25)
project(backstep VERSION 0.1.0 LANGUAGES C CXX
        DESCRIPTION "Authoritative rollback netcode: a game server and a client SDK")

include(CMakeDependentOption)
option(BACKSTEP_CLIENT "Build the client SDK; without it, only the maths and the simulation core" ON)
cmake_dependent_option(BACKSTEP_SERVER "Build the server, the tools and the example games"
                       ${PROJECT_IS_TOP_LEVEL} "BACKSTEP_CLIENT;LINUX" OFF)
cmake_dependent_option(BACKSTEP_TESTS "Build the tests" OFF "BACKSTEP_SERVER" OFF)
cmake_dependent_option(BACKSTEP_BENCH "Build the benchmarks" OFF "BACKSTEP_SERVER" OFF)
cmake_dependent_option(BACKSTEP_FUZZ "Build the fuzzers; see the `fuzz` preset" OFF "BACKSTEP_SERVER" OFF)
cmake_dependent_option(BACKSTEP_PLAY "Build arena-play, which needs SDL2 and Dear ImGui"
                       OFF "BACKSTEP_SERVER" OFF)
option(BACKSTEP_GOLDEN "Build the golden runs, which need no library, without the other tests" OFF)
option(BACKSTEP_STRICT "Treat warnings as errors" OFF)
option(BACKSTEP_INSTALL "Add the install rules" ${PROJECT_IS_TOP_LEVEL})

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set_property(CACHE CMAKE_BUILD_TYPE PROPERTY VALUE Release)
endif()

include(GNUInstallDirs)
include(cmake/BackstepGame.cmake)
include(cmake/Targets.cmake)

# The layers, from the bottom up. Each links only layers that are named before it.
add_subdirectory(shared/base)
add_subdirectory(shared/math)
add_subdirectory(shared/sim)
add_subdirectory(shared/sim/loader)

if(BACKSTEP_CLIENT)
  include(cmake/Dependencies.cmake)
  add_subdirectory(shared/base/compression)
  add_subdirectory(schemas)
  add_subdirectory(shared/transport)
  add_subdirectory(shared/transport/impairment)
  add_subdirectory(shared/transport/udp)
  add_subdirectory(shared/protocol)
  add_subdirectory(shared/replay)
  add_subdirectory(shared/room)
  add_subdirectory(client-sdk)
  add_subdirectory(tools/bots)
  add_subdirectory(tools/check)
endif()

if(BACKSTEP_SERVER)
  add_subdirectory(shared/base/posix)
  add_subdirectory(shared/text)
  add_subdirectory(examples)
  add_subdirectory(server)
  add_subdirectory(tools/simulator)
  add_subdirectory(tools/load)
  add_subdirectory(tools/cli)
endif()

if(BACKSTEP_TESTS OR BACKSTEP_BENCH OR BACKSTEP_FUZZ)
  add_subdirectory(tools/harness)
endif()

if(BACKSTEP_TESTS OR BACKSTEP_GOLDEN OR BACKSTEP_FUZZ)
  enable_testing()
  add_subdirectory(tests)
endif()

if(BACKSTEP_BENCH)
  add_subdirectory(bench)
endif()

if(BACKSTEP_INSTALL)
  include(cmake/Install.cmake)
endif()
