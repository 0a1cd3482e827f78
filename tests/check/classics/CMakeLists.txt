# What scripts/classics runs on each platform. Like most games, it is optimized and has no other
# flag about floats.
add_executable(classics classics.cpp)
target_compile_options(classics PRIVATE -O2)
target_link_libraries(classics PRIVATE backstep::testing)
if(MINGW)
  target_link_options(classics PRIVATE -static)
endif()

if(NOT CMAKE_CROSSCOMPILING AND CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
  # The same, for a processor that can fuse, and with the flag that is meant to forbid it.
  add_executable(classics_contract_off EXCLUDE_FROM_ALL classics.cpp)
  target_compile_options(classics_contract_off PRIVATE -O2 -mfma -ffp-contract=off)
  target_link_libraries(classics_contract_off PRIVATE backstep::testing)
  set_target_properties(classics_contract_off PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
endif()
