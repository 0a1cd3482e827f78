#include "window.hpp"

#include <thread>

#include <imgui_impl_sdl.h>
#include <imgui_impl_sdlrenderer.h>

#include "look.hpp"

namespace arena::play {
namespace {

void set_style() {
  ImGuiIO& io = ImGui::GetIO();
  io.IniFilename = nullptr;
  for (const float size : font_sizes) {
    io.Fonts->AddFontFromFileTTF(FONT_FILE, size, nullptr, io.Fonts->GetGlyphRangesCyrillic());
  }

  ImGuiStyle& style = ImGui::GetStyle();
  style.WindowBorderSize = 0;
  style.WindowPadding = {16, 14};
  style.FramePadding = {8, 4};
  style.ItemSpacing = {8, 6};
  style.FrameRounding = style.GrabRounding = 4;
  const auto paint = [&style](ImU32 color, std::initializer_list<ImGuiCol> parts) {
    for (const ImGuiCol part : parts) style.Colors[part] = ImGui::ColorConvertU32ToFloat4(color);
  };
  paint(color::text, {ImGuiCol_Text});
  paint(color::dim, {ImGuiCol_TextDisabled});
  paint(color::panel, {ImGuiCol_WindowBg});
  paint(color::wall, {ImGuiCol_FrameBg, ImGuiCol_Button, ImGuiCol_Separator});
  paint(color::edge, {ImGuiCol_FrameBgHovered, ImGuiCol_FrameBgActive, ImGuiCol_ButtonHovered});
  paint(faded(color::accent, 0.55F), {ImGuiCol_SliderGrab, ImGuiCol_ButtonActive});
  paint(color::accent, {ImGuiCol_SliderGrabActive, ImGuiCol_CheckMark});
}

}  // namespace

backstep::Expected<std::unique_ptr<Window>> Window::open() {
  auto made = std::make_unique<Window>();
  if (SDL_Init(SDL_INIT_VIDEO | SDL_INIT_GAMECONTROLLER) == 0) {
    // Without a display, SDL would let the game run where nobody can see it.
    if (std::string_view(SDL_GetCurrentVideoDriver()) == "offscreen") {
      return backstep::Error{backstep::ErrorCode::io, "there is no display to open a window on"};
    }
    made->window_ = SDL_CreateWindow("Arena", SDL_WINDOWPOS_CENTERED, SDL_WINDOWPOS_CENTERED, 1360,
                                     720, SDL_WINDOW_RESIZABLE);
  }
  if (made->window_ != nullptr) {
    SDL_SetWindowMinimumSize(made->window_, 1000, 560);
    made->renderer_ = SDL_CreateRenderer(made->window_, -1, SDL_RENDERER_PRESENTVSYNC);
  }
  if (made->renderer_ == nullptr) {
    return backstep::Error{backstep::ErrorCode::io,
                           std::string("cannot open a window: ") + SDL_GetError()};
  }
  ImGui::CreateContext();
  set_style();
  ImGui_ImplSDL2_InitForSDLRenderer(made->window_);
  ImGui_ImplSDLRenderer_Init(made->renderer_);
  return made;
}

Window::~Window() {
  if (renderer_ != nullptr) {
    ImGui_ImplSDLRenderer_Shutdown();
    ImGui_ImplSDL2_Shutdown();
    ImGui::DestroyContext();
    SDL_DestroyRenderer(renderer_);
  }
  if (window_ != nullptr) SDL_DestroyWindow(window_);
  SDL_Quit();
}

bool Window::begin_frame(const std::function<void(const SDL_Event&)>& take) {
  for (SDL_Event event; SDL_PollEvent(&event) != 0;) {
    if (event.type == SDL_QUIT) return false;
    ImGui_ImplSDL2_ProcessEvent(&event);
    take(event);
  }
  ImGui_ImplSDLRenderer_NewFrame();
  ImGui_ImplSDL2_NewFrame();
  ImGui::NewFrame();
  return true;
}

void Window::end_frame(int frames_per_second) {
  ImGui::Render();
  SDL_SetRenderDrawColor(renderer_, 9, 11, 18, SDL_ALPHA_OPAQUE);
  SDL_RenderClear(renderer_);
  ImGui_ImplSDLRenderer_RenderDrawData(ImGui::GetDrawData());
  SDL_RenderPresent(renderer_);

  const auto period = std::chrono::microseconds{1'000'000 / frames_per_second};
  frame_due_ = std::max(frame_due_ + period, std::chrono::steady_clock::now());
  std::this_thread::sleep_until(frame_due_);
}

}  // namespace arena::play
