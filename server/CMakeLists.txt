# Unlike the SDK, the server is not written to compile as one file.
set(CMAKE_UNITY_BUILD OFF)

# From the bottom up.
add_subdirectory(platform)
add_subdirectory(telemetry)
add_subdirectory(net)
add_subdirectory(storage)
add_subdirectory(fleet)
add_subdirectory(runtime)
add_subdirectory(http)
add_subdirectory(core)

backstep_library(server server.cpp tokens.cpp)
target_link_libraries(backstep_server PUBLIC backstep::loader backstep::room
  PRIVATE backstep::server_core)

add_subdirectory(app)
