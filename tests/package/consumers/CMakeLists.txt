# Programs that use the installed package as a studio might. scripts/package-test builds them.
cmake_minimum_required(VERSION 3.25)
project(consumers C CXX)

find_package(backstep 0.1 REQUIRED COMPONENTS ${COMPONENTS})

add_executable(only_maths only_maths.cpp)
target_link_libraries(only_maths PRIVATE backstep::math)

add_executable(only_c only_c.c)
target_link_libraries(only_c PRIVATE backstep::c)

if("server" IN_LIST COMPONENTS)
  add_library(match OBJECT match.cpp)
  target_include_directories(match PRIVATE ${STARTER})
  target_link_libraries(match PUBLIC backstep::client backstep::server)
  target_compile_options(match PRIVATE -fno-exceptions -fno-rtti)

  add_executable(no_exceptions no_exceptions.cpp)
  target_link_libraries(no_exceptions PRIVATE match)
  target_compile_options(no_exceptions PRIVATE -fno-exceptions -fno-rtti)

  add_executable(own_asio own_asio.cpp)
  target_include_directories(own_asio SYSTEM PRIVATE ${ASIO})
  target_link_libraries(own_asio PRIVATE match)
endif()
