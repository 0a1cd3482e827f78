# The linter finds these files by their own compile commands.
set(CMAKE_UNITY_BUILD OFF)

# libFuzzer targets, which only the `fuzz` preset builds. Run them with scripts/fuzz.
backstep_library(fuzzing fuzz.cpp sampler.cpp)
target_link_libraries(backstep_fuzzing
  PUBLIC backstep::harness backstep::sim backstep::test_support backstep::transport)

# backstep_fuzzer(NAME LINK LIBRARIES...) makes NAME_fuzz, from NAME_fuzz.cpp.
add_custom_target(fuzzers)
function(backstep_fuzzer name)
  backstep_program(${name}_fuzz ${name}_fuzz.cpp ${ARGN})
  target_link_libraries(${name}_fuzz PRIVATE backstep::fuzzing)
  target_link_options(${name}_fuzz PRIVATE -fsanitize=fuzzer)
  add_dependencies(fuzzers ${name}_fuzz)
endfunction()

backstep_fuzzer(files LINK backstep::compression backstep::replay)
backstep_fuzzer(folder LINK backstep::server_storage backstep::test_disk)
backstep_fuzzer(handshake LINK backstep::room)
backstep_fuzzer(match LINK backstep::protocol backstep::replay ported)
backstep_fuzzer(schema LINK backstep::replay ported)
backstep_fuzzer(session LINK backstep::client_core backstep::room)
