add_subdirectory(core)
add_subdirectory(recording)
add_subdirectory(drivers)

backstep_library(client session.cpp)
target_link_libraries(backstep_client PUBLIC backstep::impairment backstep::sim
  PRIVATE backstep::client_drivers)

# The C interface is part of backstep::client. backstep::c is the same as a shared library that holds
# the whole client, and exports nothing else.
set(c_sources c/convert.cpp c/functions.cpp)
target_sources(backstep_client PRIVATE ${c_sources})
# As one file with the rest, the client would bring backstep::c a second copy of them.
set_source_files_properties(${c_sources} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

add_library(backstep_c SHARED ${c_sources})
add_library(backstep::c ALIAS backstep_c)
backstep_configure(backstep_c)
set_target_properties(backstep_c PROPERTIES EXCLUDE_FROM_ALL $<NOT:$<BOOL:${BACKSTEP_INSTALL}>>)
set_target_properties(backstep_c PROPERTIES
  EXPORT_NAME c DEFINE_SYMBOL BACKSTEP_C_EXPORTS SOVERSION 1 INTERFACE_COMPILE_FEATURES "")
target_include_directories(backstep_c INTERFACE
  $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>
  $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/shared/sim/include>
  $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
target_link_libraries(backstep_c PRIVATE backstep::client backstep::transport)
# Hidden visibility does not reach the standard library's templates.
if(APPLE)
  target_link_options(backstep_c PRIVATE LINKER:-exported_symbol,_backstep_client_*)
elseif(NOT WIN32)
  target_link_options(backstep_c PRIVATE
    LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/c/exports.map)
endif()
