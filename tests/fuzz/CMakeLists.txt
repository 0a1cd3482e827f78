# libFuzzer targets, which only the `fuzz` preset builds. Run them with scripts/fuzz.
if(NOT BACKSTEP_FUZZ)
  return()
endif()

backstep_library(fuzzing fuzz.cpp sampler.cpp)
target_link_libraries(backstep_fuzzing PUBLIC backstep::sim)

# The client's logic, without the drivers and their socket.
get_target_property(client_logic backstep_client BACKSTEP_LOGIC_SOURCES)
list(TRANSFORM client_logic PREPEND ${PROJECT_SOURCE_DIR}/client-sdk/)
backstep_library(client_logic ${client_logic})
target_include_directories(backstep_client_logic PUBLIC ${PROJECT_SOURCE_DIR}/client-sdk/include)
target_link_libraries(backstep_client_logic PUBLIC backstep::protocol backstep::replay)

# backstep_fuzzer(NAME SOURCES... LINK LIBRARIES...) makes NAME_fuzz, from NAME_fuzz.cpp.
add_custom_target(fuzzers)
function(backstep_fuzzer name)
  backstep_program(${name}_fuzz ${name}_fuzz.cpp ${ARGN})
  target_link_libraries(${name}_fuzz PRIVATE backstep::fuzzing)
  target_link_options(${name}_fuzz PRIVATE -fsanitize=fuzzer)
  add_dependencies(fuzzers ${name}_fuzz)
endfunction()

set(server ${PROJECT_SOURCE_DIR}/server)
backstep_fuzzer(files ${server}/files.cpp ${server}/journal_entry.cpp ${server}/ring.cpp
  LINK backstep::protocol backstep::replay)
target_include_directories(files_fuzz PRIVATE ${server}/include)
backstep_fuzzer(handshake LINK backstep::room)
backstep_fuzzer(match LINK backstep::protocol ported)
backstep_fuzzer(schema LINK ported)
backstep_fuzzer(session LINK backstep::client_logic backstep::room)
