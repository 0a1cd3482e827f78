# What scripts/classics runs on each platform. Like most games, it is optimized and has no other
# flag about floats.
backstep_program(classics classics.cpp LINK backstep::testing)
target_compile_options(classics PRIVATE -O2)
if(MINGW)
  target_link_options(classics PRIVATE -static)
endif()

if(CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
  # The same, for a processor that can fuse, and with the flag that is meant to forbid it.
  backstep_program(classics_contract_off EXCLUDE_FROM_ALL classics.cpp LINK backstep::testing)
  target_compile_options(classics_contract_off PRIVATE -O2 -mfma -ffp-contract=off)
  set_target_properties(classics_contract_off PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
endif()
