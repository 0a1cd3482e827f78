backstep_test(sim
  match_test.cpp options_test.cpp ported_layout.c schema_test.cpp state_test.cpp
  LINK backstep::harness backstep::loader)

add_test(NAME sim.Fields.AreRefusedAtCompileTimeWithTheCause
  COMMAND ${CMAKE_COMMAND}
    -DCOMPILER=${CMAKE_CXX_COMPILER}
    "-DINCLUDES=$<TARGET_PROPERTY:backstep_sim,INTERFACE_INCLUDE_DIRECTORIES>"
    -DSOURCE=${CMAKE_CURRENT_SOURCE_DIR}/refused_fields.cxx
    -P ${CMAKE_CURRENT_SOURCE_DIR}/refused_fields.cmake)
