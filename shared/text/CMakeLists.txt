backstep_library(text json_writer.cpp state_json.cpp values.cpp)
target_link_libraries(backstep_text PUBLIC backstep::sim backstep::transport
  PRIVATE backstep::sodium $<BUILD_INTERFACE:backstep::rapidjson>
          $<BUILD_INTERFACE:nlohmann_json::nlohmann_json>)
