# The install rules, in the components `programs` and `sdk`, and the packages made of them.

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/backstep)

# backstep_install(PART LIBRARIES... [INNER LIBRARIES...]) installs libraries, with their public
# headers, as the package's file backstep-PART.cmake. A shared library contains the inner ones.
function(backstep_install part)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" INNER)
  foreach(name ${arg_UNPARSED_ARGUMENTS} ${arg_INNER})
    set(target backstep_${name})
    get_target_property(folder ${target} SOURCE_DIR)
    if(IS_DIRECTORY ${folder}/include)
      install(DIRECTORY ${folder}/include/ TYPE INCLUDE COMPONENT sdk)
    endif()
    if(BUILD_SHARED_LIBS AND name IN_LIST arg_INNER)
      continue()
    endif()
    if(TARGET ${target}_shared)
      set(target ${target}_shared)
    endif()
    set_target_properties(${target} PROPERTIES EXPORT_NAME ${name})
    install(TARGETS ${target} EXPORT backstep-${part} COMPONENT sdk)
  endforeach()
  install(EXPORT backstep-${part} NAMESPACE backstep:: DESTINATION ${package_folder} COMPONENT sdk)
endfunction()

if(BUILD_SHARED_LIBS)
  set(links_libraries FALSE)
else()
  set(links_libraries TRUE)
endif()

backstep_install(core base loader math sim)
if(BACKSTEP_CLIENT)
  backstep_install(c c)
  backstep_install(client client testing
    INNER asio bots client_core client_drivers client_recording compression impairment protocol
          replay room schemas transport udp)
endif()
if(BACKSTEP_SERVER)
  backstep_install(server server
    INNER http_client http_server posix server_agones server_core server_fleet server_http server_net
          server_platform server_redis server_runtime server_storage server_telemetry server_worker text)
  install(TARGETS backstep backstep-server COMPONENT programs)
endif()

include(CMakePackageConfigHelpers)
set(generated ${PROJECT_BINARY_DIR}/package)
configure_file(cmake/backstep-config.cmake.in ${generated}/backstep-config.cmake @ONLY)
write_basic_package_version_file(${generated}/backstep-config-version.cmake
  COMPATIBILITY SameMinorVersion)
install(FILES cmake/BackstepGame.cmake cmake/BackstepLibraries.cmake
  ${generated}/backstep-config.cmake ${generated}/backstep-config-version.cmake
  DESTINATION ${package_folder} COMPONENT sdk)
install(FILES LICENSE TYPE DOC COMPONENT sdk)
install(DIRECTORY docs/ TYPE DOC COMPONENT sdk OPTIONAL) # A container's context has none.
install(DIRECTORY examples/starter DESTINATION ${CMAKE_INSTALL_DATADIR}/backstep COMPONENT sdk
  PATTERN build EXCLUDE)

if(PROJECT_IS_TOP_LEVEL)
  set(CPACK_GENERATOR TGZ)
  set(CPACK_PACKAGE_VENDOR Backstep)
  set(CPACK_PACKAGE_CONTACT "The Backstep authors")
  set(CPACK_PACKAGE_DESCRIPTION
    "The dedicated server, the command-line tools, and the libraries and headers for a game.")
  set(CPACK_PACKAGE_FILE_NAME
    backstep-${PROJECT_VERSION}-${CMAKE_SYSTEM_NAME}-${CMAKE_SYSTEM_PROCESSOR})
  set(CPACK_STRIP_FILES ON)
  set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
  set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
  if(links_libraries)
    set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "libsodium-dev, libzstd-dev")
    set(CPACK_DEBIAN_PACKAGE_SUGGESTS "libcurl4-openssl-dev, libhiredis-dev, libspdlog-dev, prometheus-cpp-dev")
  endif()
  include(CPack)
endif()
