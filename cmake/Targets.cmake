# How this project declares its own targets.

# Applies the language level, the warnings and the output folders to a target.
function(backstep_configure target)
  target_compile_features(${target} PUBLIC cxx_std_20)
  set_target_properties(${target} PROPERTIES
    CXX_EXTENSIONS OFF
    CXX_VISIBILITY_PRESET hidden
    C_VISIBILITY_PRESET hidden
    VISIBILITY_INLINES_HIDDEN ON
    POSITION_INDEPENDENT_CODE ON
    COMPILE_WARNING_AS_ERROR ${BACKSTEP_STRICT}
    RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin
    LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
  # Private headers are included by their folder: "protocol/connection.hpp", "server/worker.hpp".
  target_include_directories(${target} PRIVATE ${PROJECT_SOURCE_DIR}/shared ${PROJECT_SOURCE_DIR})
  if(MSVC)
    target_compile_options(${target} PRIVATE /W4)
  else()
    target_compile_options(${target} PRIVATE
      -Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wno-sign-conversion
      -Wno-missing-field-initializers)
  endif()
endfunction()

# backstep_library(NAME SOURCES...) declares backstep::NAME. If the folder has an include/, that
# holds its public headers.
function(backstep_library name)
  add_library(backstep_${name} STATIC ${ARGN})
  add_library(backstep::${name} ALIAS backstep_${name})
  set_target_properties(backstep_${name} PROPERTIES EXPORT_NAME ${name})
  backstep_configure(backstep_${name})
  if(IS_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}/include)
    target_include_directories(backstep_${name} PUBLIC
      $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>
      $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
  endif()
endfunction()

# backstep_program(NAME SOURCES... LINK LIBRARIES...)
function(backstep_program name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" LINK)
  add_executable(${name} ${arg_UNPARSED_ARGUMENTS})
  backstep_configure(${name})
  target_link_libraries(${name} PRIVATE ${arg_LINK})
endfunction()
