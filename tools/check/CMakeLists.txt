# A game's own tests use this library, on any platform.
backstep_library(testing
  check.cpp experiment_runner.cpp tick_generator.cpp trace_writer.cpp traces.cpp)
target_link_libraries(backstep_testing PUBLIC backstep::bots backstep::loader backstep::replay)
