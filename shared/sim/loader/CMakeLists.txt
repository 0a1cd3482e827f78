backstep_library(loader build_folders.cpp loader.cpp)
target_link_libraries(backstep_loader PUBLIC backstep::sim PRIVATE ${CMAKE_DL_LIBS})
