# The example games, which the stock server and tools know by name.
backstep_library(examples
  catalog.cpp
  synthetic/synthetic.cpp)
target_link_libraries(backstep_examples PUBLIC backstep::loader)

# Takes the arguments of backstep_add_game(), and links the game into the catalog.
function(backstep_example name)
  backstep_add_game(${name} ${ARGN})
  backstep_configure(${name})
  backstep_configure(${name}_module)
  target_link_libraries(backstep_examples PUBLIC ${name})
endfunction()

backstep_example(arena TYPE arena::Arena HEADER arena/arena.hpp arena/bot.cpp arena/rules.cpp)
backstep_example(ballistics
  TYPE ballistics::Ballistics HEADER ballistics/ballistics.hpp ballistics/ballistics.cpp)
backstep_example(duel TYPE duel::Duel HEADER duel/duel.hpp duel/duel.cpp)

backstep_example(ported ported/dogfight.c ported/export.c ported/ported.c)
# A multiply and an add round once where they are fused, and twice where they are not.
target_compile_options(ported PRIVATE -ffp-contract=off)

backstep_example(rts TYPE rts::Rts HEADER rts/rts.hpp rts/map.cpp rts/paths.cpp rts/rts.cpp)
# Its default map is built in, so that it plays from any folder.
file(READ rts/ridges.map map)
file(CONFIGURE OUTPUT rts/ridges.map.inc CONTENT "R\"map(@map@)map\"\n" @ONLY)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS rts/ridges.map)
target_include_directories(rts PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/rts)

if(BACKSTEP_PLAY)
  add_subdirectory(arena/play)
endif()
if(BACKSTEP_TESTS)
  add_subdirectory(bindings)
endif()
