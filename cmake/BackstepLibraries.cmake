# Finds the libraries that Backstep links. The build and the installed package both use this, so
# the package holds no path of the machine that built it. Each function lists what it did not find
# in `backstep_missing`, by the name of Debian's package.

# Distributions disagree on these libraries' CMake packages, or ship none; the files are constant.
# backstep_import(NAME PACKAGE HEADER [LIBRARY NAMES...]) declares backstep::NAME.
function(backstep_import name package header)
  if(TARGET backstep::${name})
    return()
  endif()
  find_path(BACKSTEP_${name}_INCLUDE ${header})
  if(ARGN)
    find_library(BACKSTEP_${name}_LIBRARY NAMES ${ARGN} NAMES_PER_DIR)
  endif()
  if(NOT BACKSTEP_${name}_INCLUDE OR (ARGN AND NOT BACKSTEP_${name}_LIBRARY))
    set(backstep_missing ${backstep_missing} ${package} PARENT_SCOPE)
    return()
  endif()
  add_library(backstep::${name} INTERFACE IMPORTED)
  target_include_directories(backstep::${name} INTERFACE ${BACKSTEP_${name}_INCLUDE})
  target_link_libraries(backstep::${name} INTERFACE ${BACKSTEP_${name}_LIBRARY})
endfunction()

function(backstep_find_client_libraries)
  set(backstep_missing)
  find_package(Threads QUIET REQUIRED)
  backstep_import(sodium libsodium-dev sodium.h sodium libsodium)
  backstep_import(zstd libzstd-dev zstd.h zstd libzstd)
  set(backstep_missing ${backstep_missing} PARENT_SCOPE)
endfunction()

function(backstep_find_server_libraries)
  set(backstep_missing)
  backstep_import(hiredis libhiredis-dev hiredis/hiredis.h hiredis)
  backstep_import(prometheus prometheus-cpp-dev prometheus/text_serializer.h prometheus-cpp-core)

  find_package(spdlog CONFIG QUIET)
  if(NOT spdlog_FOUND)
    list(APPEND backstep_missing libspdlog-dev)
  endif()

  # Older ones cannot abandon a DNS lookup, or sign a body that is read from a file.
  find_package(CURL 7.88 QUIET)
  if(NOT CURL_FOUND)
    list(APPEND backstep_missing libcurl4-openssl-dev)
  endif()
  set(backstep_missing ${backstep_missing} PARENT_SCOPE)
endfunction()

# Sets a variable to a sentence that says what `part` lacks, and what to do.
function(backstep_describe_missing variable part)
  list(JOIN backstep_missing " " packages)
  string(CONCAT text "Backstep's ${part} needs libraries that were not found. On Debian or Ubuntu, "
    "run `apt install ${packages}`. Elsewhere, add their folder to CMAKE_PREFIX_PATH.")
  set(${variable} "${text}" PARENT_SCOPE)
endfunction()
