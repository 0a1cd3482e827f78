# The example games, which the stock server and tools know by name.
backstep_library(examples
  catalog.cpp
  synthetic/synthetic.cpp)
target_link_libraries(backstep_examples PUBLIC backstep::sim PRIVATE ${CMAKE_DL_LIBS})
