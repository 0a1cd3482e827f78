# wild_module_with(NAME VERSION) declares NAME_module.
function(wild_module_with name version)
  backstep_add_game(${name} wild.cpp)
  backstep_configure(${name})
  backstep_configure(${name}_module)
  target_compile_definitions(${name} PRIVATE WILD_VERSION=${version})
  target_link_libraries(${name} PRIVATE backstep::examples)
endfunction()

wild_module_with(wild 1)
wild_module_with(wild2 2)

backstep_library(wild_players)
target_link_libraries(backstep_wild_players INTERFACE backstep::client backstep::examples)
