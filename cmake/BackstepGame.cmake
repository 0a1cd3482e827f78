# backstep_add_game(NAME [TYPE STRUCT HEADER FILE] [SOURCES...])
#
# Compiles a game once, for both sides:
#
#   NAME         A static library to link into a client. It brings this folder as an include path.
#   NAME_module  The same code as NAME.so, for `backstep-server --game` and the `backstep` tools.
#
# TYPE names a typed game's struct, and HEADER the file that declares it. Without them, one of the
# sources exports the game itself, with BACKSTEP_EXPORT_GAME or by defining backstep_game().
function(backstep_add_game name)
  cmake_parse_arguments(PARSE_ARGV 1 game "" "TYPE;HEADER" "")
  set(sources ${game_UNPARSED_ARGUMENTS})
  if(game_TYPE AND game_HEADER)
    cmake_path(ABSOLUTE_PATH game_HEADER)
    set(export ${CMAKE_CURRENT_BINARY_DIR}/${name}_export.cpp)
    file(CONFIGURE OUTPUT ${export} @ONLY
         CONTENT "#include \"@game_HEADER@\"\n\nBACKSTEP_EXPORT_GAME(@game_TYPE@)\n")
    list(APPEND sources ${game_HEADER} ${export})
  elseif(game_TYPE OR game_HEADER OR NOT sources)
    message(FATAL_ERROR "backstep_add_game(${name}) needs both TYPE and HEADER, "
                        "or else sources of which one exports the game")
  endif()

  add_library(${name} STATIC ${sources})
  target_include_directories(${name} PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}>)
  target_link_libraries(${name} PUBLIC backstep::sim)
  set_target_properties(${name} PROPERTIES
    POSITION_INDEPENDENT_CODE ON
    C_VISIBILITY_PRESET hidden
    CXX_VISIBILITY_PRESET hidden
    VISIBILITY_INLINES_HIDDEN ON)
  # A program can link several games only while each one's export is in an object of its own.
  set_target_properties(${name} PROPERTIES UNITY_BUILD OFF)

  # Linking the library as well passes on whatever the caller links into it later.
  add_library(${name}_module MODULE $<TARGET_OBJECTS:${name}>)
  target_link_libraries(${name}_module PRIVATE ${name})
  set_target_properties(${name}_module PROPERTIES PREFIX "" OUTPUT_NAME ${name} LINKER_LANGUAGE CXX)
endfunction()
