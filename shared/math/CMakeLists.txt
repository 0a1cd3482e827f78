option(BACKSTEP_CHECKED_MATH "Report where fixed-point arithmetic first saturates" OFF)

# Headers only, since every function can run in a constant expression.
add_library(backstep_math INTERFACE)
add_library(backstep::math ALIAS backstep_math)
target_compile_features(backstep_math INTERFACE cxx_std_20)
target_include_directories(backstep_math INTERFACE
  $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>
  $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
if(BACKSTEP_CHECKED_MATH)
  target_compile_definitions(backstep_math INTERFACE BACKSTEP_CHECKED_MATH)
endif()
