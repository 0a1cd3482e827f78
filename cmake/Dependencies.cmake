# The libraries under the client SDK. The server, tools and tests find their further ones themselves.

find_package(Threads REQUIRED)

function(backstep_import name header)
  find_path(BACKSTEP_${name}_INCLUDE ${header} REQUIRED)
  add_library(backstep::${name} INTERFACE IMPORTED)
  target_include_directories(backstep::${name} INTERFACE ${BACKSTEP_${name}_INCLUDE})
  if(ARGN)
    find_library(BACKSTEP_${name}_LIBRARY NAMES ${ARGN} REQUIRED)
    target_link_libraries(backstep::${name} INTERFACE ${BACKSTEP_${name}_LIBRARY})
  endif()
endfunction()

# Distributions disagree on these libraries' CMake packages, or ship none; the files are constant.
backstep_import(sodium sodium.h sodium libsodium)
backstep_import(zstd zstd.h zstd libzstd)
backstep_import(flatbuffers flatbuffers/flatbuffers.h)
backstep_import(asio asio.hpp)
find_program(BACKSTEP_FLATC flatc REQUIRED)

# Asio's symbols escape hidden visibility, and would collide with a game's own copy of Asio.
target_compile_definitions(backstep::asio INTERFACE ASIO_STANDALONE asio=backstep_asio)
target_link_libraries(backstep::asio INTERFACE Threads::Threads)
if(WIN32)
  target_compile_definitions(backstep::asio INTERFACE _WIN32_WINNT=0x0A00)
  target_link_libraries(backstep::asio INTERFACE ws2_32 mswsock)
endif()
