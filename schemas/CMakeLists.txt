# Generated code is tied to the FlatBuffers version, so it is made at build time.
file(GLOB schemas CONFIGURE_DEPENDS *.fbs)
set(generated ${PROJECT_BINARY_DIR}/generated)
foreach(schema ${schemas})
  cmake_path(GET schema STEM name)
  set(header ${generated}/schemas/${name}_generated.h)
  add_custom_command(OUTPUT ${header} DEPENDS ${schemas}
    COMMAND ${BACKSTEP_FLATC} --cpp --scoped-enums -o ${generated}/schemas ${schema})
  list(APPEND headers ${header})
endforeach()

backstep_library(schemas)
target_sources(backstep_schemas PRIVATE ${headers})
target_include_directories(backstep_schemas SYSTEM INTERFACE $<BUILD_INTERFACE:${generated}>)
target_link_libraries(backstep_schemas
  INTERFACE backstep::sim $<BUILD_INTERFACE:backstep::flatbuffers>)
