find_package(CLI11 REQUIRED)
find_package(SDL2 2.0.18 REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(imgui REQUIRED IMPORTED_TARGET imgui)
find_file(BACKSTEP_PLAY_FONT DejaVuSans.ttf REQUIRED
  PATHS /usr/share/fonts/truetype/dejavu DOC "A TrueType font for arena-play")
# Dear ImGui ships its backends as sources.
find_path(BACKSTEP_IMGUI_BACKENDS imgui_impl_sdl.cpp REQUIRED
  PATHS /usr/share/doc/libimgui-dev/examples/backends DOC "The backends folder of Dear ImGui 1.86")

add_library(imgui_sdl STATIC
  ${BACKSTEP_IMGUI_BACKENDS}/imgui_impl_sdl.cpp ${BACKSTEP_IMGUI_BACKENDS}/imgui_impl_sdlrenderer.cpp)
list(TRANSFORM imgui_INCLUDE_DIRS APPEND /backends OUTPUT_VARIABLE backend_headers)
target_include_directories(imgui_sdl SYSTEM PUBLIC ${backend_headers})
target_link_libraries(imgui_sdl PUBLIC PkgConfig::imgui SDL2::SDL2)

backstep_program(arena-play
  app.cpp chat.cpp controls.cpp effects.cpp field.cpp hud.cpp kill_cam.cpp main.cpp members.cpp
  panel.cpp window.cpp
  LINK arena backstep::client imgui_sdl CLI11::CLI11)
set_source_files_properties(window.cpp PROPERTIES COMPILE_DEFINITIONS FONT_FILE="${BACKSTEP_PLAY_FONT}")
