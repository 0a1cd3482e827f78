backstep_test(sdk THREADED c_test.cpp history_test.cpp path_test.cpp recipes_test.cpp replays_test.cpp
  session_test.cpp
  LINK backstep::client_drivers backstep::compression backstep::harness backstep::server
       backstep::test_scene backstep::udp)
add_dependencies(sdk_tests backstep backstep-server backstep_c pilot pilot_csharp tuned_module)
target_compile_definitions(sdk_tests PRIVATE
  C_LIBRARY="$<TARGET_FILE:backstep_c>"
  C_HEADER="${PROJECT_SOURCE_DIR}/client-sdk/include/backstep/client.h")

# Writes a page's code in one language to `output`, after the header that it needs.
function(extract_code page language header output)
  set(page ${PROJECT_SOURCE_DIR}/docs/${page})
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${page})
  file(READ ${page} rest)
  set(code "")
  while(rest MATCHES "```${language}\n([^`]*)```(.*)")
    string(APPEND code "\n${CMAKE_MATCH_1}")
    set(rest "${CMAKE_MATCH_2}")
  endwhile()
  if(code STREQUAL "")
    message(FATAL_ERROR "${page} has no ${language} code")
  endif()
  file(CONFIGURE OUTPUT ${output} CONTENT "#include \"@header@\"\n@code@" @ONLY)
endfunction()

extract_code(recipes.md cpp backstep/client.hpp recipes.inc)
target_include_directories(sdk_tests PRIVATE ${CMAKE_CURRENT_BINARY_DIR})

extract_code(client.md cpp tests/client-sdk/manual.hpp manual.cpp)
extract_code(lobbies.md cpp tests/client-sdk/manual.hpp lobbies.cpp)
extract_code(c-interface.md c tests/client-sdk/manual.h manual.c)
backstep_library(manual ${CMAKE_CURRENT_BINARY_DIR}/lobbies.cpp ${CMAKE_CURRENT_BINARY_DIR}/manual.c
  ${CMAKE_CURRENT_BINARY_DIR}/manual.cpp)
target_link_libraries(backstep_manual PRIVATE backstep::client backstep::examples)
target_compile_options(backstep_manual PRIVATE $<$<COMPILE_LANGUAGE:CXX>:-fno-exceptions -fno-rtti>)
