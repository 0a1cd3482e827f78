backstep_test(sim
  build_folders_test.cpp data_cache_test.cpp fatal_call_test.cpp folder_stamp_test.cpp
  game_identity_test.cpp loader_test.cpp match_test.cpp options_test.cpp ported_layout.c
  schema_test.cpp state_test.cpp
  LINK backstep::harness backstep::loader)

# stub_module(NAME DEFINITIONS...) builds stub_module.c as stub_NAME.so, for the loader to open.
function(stub_module name)
  add_library(stub_${name} MODULE stub_module.c)
  backstep_configure(stub_${name})
  set_target_properties(stub_${name} PROPERTIES PREFIX "")
  target_include_directories(stub_${name} PRIVATE ${PROJECT_SOURCE_DIR}/shared/sim/include)
  target_compile_definitions(stub_${name} PRIVATE ${ARGN})
  add_dependencies(sim_tests stub_${name})
endfunction()

stub_module(current ABI=BACKSTEP_GAME_ABI)
stub_module(later "ABI=(BACKSTEP_GAME_ABI+1)")
stub_module(unset ABI=0)
stub_module(without_export ABI=BACKSTEP_GAME_ABI ENTRY_POINT=misnamed_game)

add_test(NAME sim.Fields.AreRefusedAtCompileTimeWithTheCause
  COMMAND ${CMAKE_COMMAND}
    -DCOMPILER=${CMAKE_CXX_COMPILER}
    "-DINCLUDES=$<TARGET_PROPERTY:backstep_sim,INTERFACE_INCLUDE_DIRECTORIES>"
    -DSOURCE=${CMAKE_CURRENT_SOURCE_DIR}/refused_fields.cxx
    -P ${CMAKE_CURRENT_SOURCE_DIR}/refused_fields.cmake)
