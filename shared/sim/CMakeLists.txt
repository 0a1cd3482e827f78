backstep_library(sim
  diff.cpp
  schema.cpp
  schema_mismatch.cpp
  state_hash.cpp
  state_reader.cpp
  state_visitor.cpp)
target_link_libraries(backstep_sim PUBLIC backstep::math)
# BACKSTEP_FIELDS needs __VA_OPT__.
target_compile_options(backstep_sim PUBLIC $<$<CXX_COMPILER_ID:MSVC>:/Zc:preprocessor>)
