option(BACKSTEP_CHECKED_MATH "Report where fixed-point arithmetic first saturates" OFF)

# Headers only, since every function can run in a constant expression.
backstep_library(math)
if(BACKSTEP_CHECKED_MATH)
  target_compile_definitions(backstep_math INTERFACE BACKSTEP_CHECKED_MATH)
endif()
