# How this project declares its own targets.
#
# A folder with a CMakeLists.txt is a layer. A target sees the headers of its own layer and of the
# libraries that it links, and no others, so a wrong include fails to compile.

# Sets a variable to the include root of this folder's private headers: all below it, but for those
# in include/ and in the layers within it. A header is included by its path from the project's root,
# less "shared/", as in "protocol/messages.hpp". The root holds a one-line header for each, which
# forwards to the real one.
function(backstep_private_root variable)
  set(root ${CMAKE_CURRENT_BINARY_DIR}/private)
  set(${variable} ${root} PARENT_SCOPE)

  file(GLOB_RECURSE headers CONFIGURE_DEPENDS *.hpp *.h)
  file(GLOB_RECURSE others CONFIGURE_DEPENDS CMakeLists.txt)
  list(TRANSFORM others REPLACE "/CMakeLists.txt$" "")
  list(REMOVE_ITEM others ${CMAKE_CURRENT_SOURCE_DIR})
  list(APPEND others ${CMAKE_CURRENT_SOURCE_DIR}/include)

  file(GLOB_RECURSE stale ${root}/*)
  foreach(header ${headers})
    foreach(other ${others})
      cmake_path(IS_PREFIX other ${header} is_foreign)
      if(is_foreign)
        break()
      endif()
    endforeach()
    if(NOT is_foreign)
      cmake_path(RELATIVE_PATH header BASE_DIRECTORY ${backstep_SOURCE_DIR} OUTPUT_VARIABLE name)
      string(REGEX REPLACE "^shared/(.*)" "\\1" name ${name})
      file(CONFIGURE OUTPUT ${root}/${name} CONTENT "#include \"@header@\"\n" @ONLY)
      list(REMOVE_ITEM stale ${root}/${name})
    endif()
  endforeach()
  if(stale)
    file(REMOVE ${stale})
  endif()
endfunction()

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
  backstep_private_root(root)
  target_include_directories(${target} PRIVATE ${root})
  if(MSVC)
    target_compile_options(${target} PRIVATE /W4)
  else()
    target_compile_options(${target} PRIVATE
      -Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wno-sign-conversion
      -Wno-missing-field-initializers)
  endif()
endfunction()

# Shows the public headers in `folder` to a library and to whatever links it.
function(backstep_publish_headers target folder)
  cmake_path(ABSOLUTE_PATH folder NORMALIZE)
  set(paths $<BUILD_INTERFACE:${folder}> $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
  set_property(TARGET ${target} APPEND PROPERTY INTERFACE_INCLUDE_DIRECTORIES ${paths})
  set_property(TARGET ${target} APPEND PROPERTY INCLUDE_DIRECTORIES ${folder})
endfunction()

# Declares backstep_NAME_shared: the static library and all that it links, as one shared library
# which exports only what exports.map names.
function(backstep_shared_library name)
  set(static backstep_${name})
  set(shared backstep_${name}_shared)
  set_target_properties(${static} PROPERTIES CXX_VISIBILITY_PRESET default)
  add_library(${shared} SHARED $<TARGET_OBJECTS:${static}>)
  backstep_configure(${shared})
  target_include_directories(${shared} INTERFACE
    $<BUILD_INTERFACE:$<TARGET_PROPERTY:${static},INTERFACE_INCLUDE_DIRECTORIES>>)
  target_link_libraries(${shared} PUBLIC backstep::sim PRIVATE ${static})
  if(NOT name STREQUAL client)
    target_link_libraries(${shared} PUBLIC backstep::loader)
  endif()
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

# backstep_library(NAME [SOURCES...]) declares backstep::NAME. Without sources, it is only headers.
# This folder's include/, if there is one, holds its public headers.
#
# Only the three libraries that a game calls follow BUILD_SHARED_LIBS. `sim` is always static, so
# that a game's module depends on no other file.
function(backstep_library name)
  set(target backstep_${name})
  if(ARGN)
    add_library(${target} STATIC ${ARGN})
    backstep_configure(${target})
  else()
    add_library(${target} INTERFACE)
    target_compile_features(${target} INTERFACE cxx_std_20)
  endif()
  if(IS_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}/include)
    backstep_publish_headers(${target} include)
  endif()
  # A game that adds this project as a subfolder may have a "base/" or a "server/" of its own.
  backstep_private_root(root)
  target_include_directories(${target} INTERFACE
    $<BUILD_INTERFACE:$<$<BOOL:$<TARGET_PROPERTY:BACKSTEP_OWN>>:${root}>>)

  if(BUILD_SHARED_LIBS AND name MATCHES "^(client|server|testing)$")
    backstep_shared_library(${name})
    # The project's own programs keep to the static library, and so stay self-contained.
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
