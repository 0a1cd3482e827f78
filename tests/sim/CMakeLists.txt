backstep_test(state state_test.cpp schema_test.cpp ported_layout.c LINK backstep::sim)

add_test(NAME state.Fields.AreRefusedAtCompileTimeWithTheCause
  COMMAND ${CMAKE_COMMAND}
    -DCOMPILER=${CMAKE_CXX_COMPILER}
    "-DINCLUDES=$<TARGET_PROPERTY:backstep_sim,INTERFACE_INCLUDE_DIRECTORIES>"
    -DSOURCE=${CMAKE_CURRENT_SOURCE_DIR}/refused_fields.cxx
    -P ${CMAKE_CURRENT_SOURCE_DIR}/refused_fields.cmake)
