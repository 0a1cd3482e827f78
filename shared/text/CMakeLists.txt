backstep_library(text state_json.cpp values.cpp)
target_link_libraries(backstep_text PUBLIC backstep::sim
  PRIVATE backstep::protocol backstep::sodium $<BUILD_INTERFACE:nlohmann_json::nlohmann_json>)
