# How this project declares its own targets.

# Applies the language level, the warnings and the output folders to a target.
function(backstep_configure target)
  target_compile_features(${target} PUBLIC cxx_std_20)
  set_target_properties(${target} PROPERTIES
    BACKSTEP_OWN ON
    CXX_EXTENSIONS OFF
    CXX_VISIBILITY_PRESET hidden
    C_VISIBILITY_PRESET hidden
    VISIBILITY_INLINES_HIDDEN ON
    POSITION_INDEPENDENT_CODE ON
    INSTALL_RPATH_USE_LINK_PATH ON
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

# Gives a target this folder's include/, if there is one: its public headers.
function(backstep_publish_headers target)
  if(IS_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}/include)
    target_include_directories(${target} PUBLIC
      $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>
      $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
  endif()
endfunction()

# Declares backstep_NAME_shared: the static library and all that it links, as one shared library
# which exports only what exports.map names.
function(backstep_shared_library name)
  set(static backstep_${name})
  set(shared backstep_${name}_shared)
  set_target_properties(${static} PROPERTIES CXX_VISIBILITY_PRESET default)
  add_library(${shared} SHARED $<TARGET_OBJECTS:${static}>)
  backstep_configure(${shared})
  backstep_publish_headers(${shared})
  target_link_libraries(${shared} PUBLIC backstep::sim PRIVATE ${static})
  set(exports ${PROJECT_SOURCE_DIR}/cmake/exports.map)
  set_target_properties(${shared} PROPERTIES
    OUTPUT_NAME ${static}
    ARCHIVE_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib
    VERSION ${PROJECT_VERSION}
    SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR}
    LINKER_LANGUAGE CXX
    LINK_DEPENDS ${exports})
  if(MSVC)
    set_target_properties(${shared} PROPERTIES WINDOWS_EXPORT_ALL_SYMBOLS ON)
  elseif(NOT APPLE)
    target_link_options(${shared} PRIVATE "LINKER:--version-script=${exports}"
      LINKER:--exclude-libs=ALL $<$<BOOL:${MINGW}>:LINKER:--export-all-symbols>)
  endif()
endfunction()

# backstep_library(NAME SOURCES...) declares backstep::NAME.
#
# Only the three libraries that a game calls follow BUILD_SHARED_LIBS. `sim` is always static, so
# that a game's module depends on no other file.
function(backstep_library name)
  set(target backstep_${name})
  add_library(${target} STATIC ${ARGN})
  backstep_configure(${target})
  backstep_publish_headers(${target})
  if(BUILD_SHARED_LIBS AND name MATCHES "^(client|server|testing)$")
    backstep_shared_library(${name})
    # The project's own targets reach past the interface, so they keep to the static library.
    add_library(${target}_either INTERFACE)
    target_link_libraries(${target}_either INTERFACE
      $<IF:$<BOOL:$<TARGET_PROPERTY:BACKSTEP_OWN>>,${target},${target}_shared>)
    set(target ${target}_either)
  endif()
  add_library(backstep::${name} ALIAS ${target})
endfunction()

# backstep_program(NAME SOURCES... LINK LIBRARIES...)
function(backstep_program name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" LINK)
  add_executable(${name} ${arg_UNPARSED_ARGUMENTS})
  backstep_configure(${name})
  target_link_libraries(${name} PRIVATE ${arg_LINK})
endfunction()
