backstep_library(bots bot_inputs.cpp)
target_link_libraries(backstep_bots PUBLIC backstep::client)
