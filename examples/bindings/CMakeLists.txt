# The C interface in use. They are built with the tests, which run them.
backstep_program(pilot pilot.c LINK backstep::c ported)

find_program(BACKSTEP_MCS mcs REQUIRED)
set(program ${PROJECT_BINARY_DIR}/bin/Pilot.exe)
add_custom_command(OUTPUT ${program}
  COMMAND ${BACKSTEP_MCS} -warnaserror -out:${program} Backstep.cs Pilot.cs
  DEPENDS Backstep.cs Pilot.cs
  WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
add_custom_target(pilot_csharp ALL DEPENDS ${program})
add_dependencies(pilot_csharp backstep_c ported_module)
