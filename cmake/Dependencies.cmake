# What building the client and the server takes. The tests and benchmarks find their own.

include(${CMAKE_CURRENT_LIST_DIR}/BackstepLibraries.cmake)

function(backstep_require_found part option)
  if(backstep_missing)
    backstep_describe_missing(text ${part})
    message(FATAL_ERROR "${text} To do without the ${part}, set ${option}=OFF.")
  endif()
endfunction()

backstep_find_client_libraries()
backstep_import(flatbuffers libflatbuffers-dev flatbuffers/flatbuffers.h)
backstep_import(asio_headers libasio-dev asio.hpp)
find_program(BACKSTEP_FLATC flatc PATH_SUFFIXES flatbuffers)
if(NOT BACKSTEP_FLATC)
  list(APPEND backstep_missing flatbuffers-compiler)
endif()
backstep_require_found(client BACKSTEP_CLIENT)

# The headers are only needed to build Backstep, but the system's libraries to link it as well.
add_library(backstep_asio INTERFACE)
add_library(backstep::asio ALIAS backstep_asio)
target_link_libraries(backstep_asio INTERFACE
  $<BUILD_INTERFACE:backstep::asio_headers> Threads::Threads)
# Asio's symbols escape hidden visibility, and would collide with a game's own copy of Asio. Each of
# our libraries has a namespace of its own, so that each may configure Asio as it needs.
# Its two C functions are outside the namespace.
target_compile_definitions(backstep::asio_headers INTERFACE
  ASIO_STANDALONE asio=$<TARGET_PROPERTY:NAME>_asio
  asio_detail_posix_thread_function=$<TARGET_PROPERTY:NAME>_asio_thread_function
  asio_signal_handler=$<TARGET_PROPERTY:NAME>_asio_signal_handler)
if(WIN32)
  target_compile_definitions(backstep::asio_headers INTERFACE _WIN32_WINNT=0x0A00)
  target_link_libraries(backstep_asio INTERFACE ws2_32 mswsock)
endif()

if(BACKSTEP_SERVER)
  backstep_find_server_libraries()
  find_package(CLI11 CONFIG QUIET)
  if(NOT CLI11_FOUND)
    list(APPEND backstep_missing libcli11-dev)
  endif()
  find_package(nlohmann_json CONFIG QUIET)
  if(NOT nlohmann_json_FOUND)
    list(APPEND backstep_missing nlohmann-json3-dev)
  endif()
  backstep_import(cereal libcereal-dev cereal/cereal.hpp)
  backstep_import(rapidjson rapidjson-dev rapidjson/prettywriter.h)
  backstep_import(toml libtomlplusplus-dev toml++/toml.h)
  backstep_import(beast libboost-dev boost/beast/http/parser.hpp)
  backstep_require_found(server BACKSTEP_SERVER)

  # Boost is renamed, as Asio is. That also changes the paths of the headers that Boost includes
  # through macros, so its folder needs the new name too.
  set(renamed ${PROJECT_BINARY_DIR}/renamed)
  file(MAKE_DIRECTORY ${renamed})
  file(CREATE_LINK ${BACKSTEP_beast_INCLUDE}/boost ${renamed}/backstep_boost SYMBOLIC)
  target_include_directories(backstep::beast INTERFACE ${renamed})
  target_compile_definitions(backstep::beast INTERFACE boost=backstep_boost)
  # Beast 1.74 asserts on valid input: an empty chunked body whose last two bytes arrive apart.
  target_compile_definitions(backstep::beast INTERFACE BOOST_DISABLE_ASSERTS)
endif()
