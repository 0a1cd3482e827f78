# The example games, which the stock server and tools know by name.
backstep_library(examples
  catalog.cpp
  synthetic/synthetic.cpp)
target_link_libraries(backstep_examples PUBLIC backstep::sim PRIVATE ${CMAKE_DL_LIBS})

# Takes the arguments of backstep_add_game(), and links the game into the catalog.
function(backstep_example name)
  backstep_add_game(${name} ${ARGN})
  backstep_configure(${name})
  backstep_configure(${name}_module)
  target_link_libraries(backstep_examples PUBLIC ${name})
endfunction()

backstep_example(arena TYPE arena::Arena HEADER arena/arena.hpp arena/bot.cpp arena/rules.cpp)
