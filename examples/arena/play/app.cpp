// The frame loop: the only part of the program that changes what the client does.

#include <cstdio>

#include "chat.hpp"
#include "controls.hpp"
#include "effects.hpp"
#include "field.hpp"
#include "hud.hpp"
#include "kill_cam.hpp"
#include "launch.hpp"
#include "members.hpp"
#include "panel.hpp"
#include "window.hpp"

namespace arena::play {
namespace {

bool asks_for_rematch(const SDL_Event& event) {
  return (event.type == SDL_KEYDOWN && event.key.keysym.sym == SDLK_RETURN) ||
         (event.type == SDL_CONTROLLERBUTTONDOWN &&
          event.cbutton.button == SDL_CONTROLLER_BUTTON_START);
}

Camera fit_camera() {
  constexpr float margin = 16;
  const Point screen = Point::of(ImGui::GetIO().DisplaySize);
  return Camera::fitting({margin, hud_height}, screen - Point{Panel::width + margin, hud_height});
}

class App {
 public:
  explicit App(Launch launch) : launch_(std::move(launch)) {
    const Mode live = launch_.spectate ? Mode::spectate : Mode::play;
    start(launch_.replay.empty() ? live : Mode::replay);
  }

  void take(const SDL_Event& event) {
    const bool is_typed = chat_.is_open() && event.type == SDL_KEYDOWN;
    if (mode_ != Mode::replay) chat_.take(event, *client_);
    if (is_typed) return;
    controls_.take(event);
    if (asks_for_rematch(event)) client_->rematch();
  }

  void run_frame() {
    const Camera camera = fit_camera();
    update(camera, ImGui::GetIO().DeltaTime);
    draw(camera);
  }

  [[nodiscard]] int frames_per_second() const { return panel_.settings().frames_per_second; }

 private:
  /// Playing online or offline, watching, and replaying differ only in these options.
  backstep::ClientOptions options_for(Mode mode) {
    const backstep::Log log = [this](backstep::LogLevel level, std::string_view line) {
      panel_.log(level, line);
      std::fprintf(stderr, "%s\n", std::string(line).c_str());
    };
    if (mode == Mode::replay) return {.replay = launch_.replay, .log = log};
    return {.server = launch_.server,
            .offline = launch_.server.empty() ? std::optional(backstep::Offline{launch_.bots})
                                              : std::nullopt,
            .room = launch_.room,
            .match_options = launch_.match_options,
            .spectate = mode == Mode::spectate,
            .seats = static_cast<std::uint8_t>(mode == Mode::play ? launch_.seats : 1),
            .impairment = panel_.settings().impairment(),
            .record_to = launch_.record_to,
            .history = KillCam::history,
            .log = log,
            .play = {.profile = {launch_.name.begin(), launch_.name.end()}}};
  }

  void start(Mode mode) {
    client_.reset();  // Finishes its recording, which may be what comes next.
    client_.emplace(options_for(mode),
                    [this](const backstep::ConfirmedTick& tick, const Arena::State& state) {
                      note_leader(tick, state);
                    });
    mode_ = mode;
    field_ = {};
    effects_ = {};
    kill_cam_ = {};
    panel_.restart();
  }

  /// It goes by confirmed states, as an announcement cannot be taken back.
  void note_leader(const backstep::ConfirmedTick& tick, const Arena::State& state) {
    if (!tick.agreed || tick.tick.number % tick_rate != 0) return;
    const auto standings = Arena::ranking(state).standings;
    if (standings.empty() || standings[0].score < kill_score) return leader_.reset();
    if (std::exchange(leader_, standings[0].seat) != standings[0].seat)
      chat_.announce(std::string(standings[0].name.view()) + " takes the lead");
  }

  void update(const Camera& camera, float seconds) {
    Client& client = *client_;
    for (std::size_t player = 0; player < launch_.seats; ++player) {
      const bool seated = player < client.seats().size();
      const Point place = seated ? field_.place_of(client, client.seats()[player]) : Point{};
      const Arena::Input input = controls_.read(player, launch_.seats, camera(place));
      client.submit(player == 0 && chat_.is_open() ? Arena::Input{} : input, player);
    }
    client.update();

    const backstep::Playback* const playback = client.playback();
    const double pace = playback == nullptr ? 1 : playback->paused() ? 0 : playback->speed();
    field_.follow(client, seconds, panel_.settings().ease);
    effects_.follow(client, seconds * static_cast<float>(pace));
    kill_cam_.follow(client, seconds);
    chat_.follow(client, seconds);
    panel_.follow(client, seconds);
    if (std::string path = client.recording().path; !path.empty()) launch_.replay = std::move(path);
  }

  void draw(const Camera& camera) {
    Client& client = *client_;
    field_.draw(client, camera);
    effects_.draw(camera);
    kill_cam_.draw(camera);
    draw_hud(client, camera);
    if (!client.playing() || SDL_GetKeyboardState(nullptr)[SDL_SCANCODE_TAB] != 0)
      draw_members(client, camera);
    chat_.draw(camera);
    if (client.playback() != nullptr && client.has_state()) {
      draw_scrub_bar(*client.playback(), client.tick(), camera);
    }
    if (const auto chosen = panel_.draw(client, mode_, !launch_.replay.empty())) start(*chosen);
  }

  Launch launch_;  ///< Its `replay` follows the newest recording.
  Mode mode_ = Mode::play;
  Controls controls_;
  Field field_;
  Effects effects_;
  KillCam kill_cam_;
  Chat chat_;
  std::optional<Seat> leader_;
  Panel panel_;
  std::optional<Client> client_;
};

}  // namespace

backstep::Expected<> run(Launch launch) {
  const backstep::Expected<std::unique_ptr<Window>> opened = Window::open();
  if (!opened) return opened.error();
  Window& window = **opened;
  if (launch.record_to.empty()) {
    const std::unique_ptr<char, decltype(&SDL_free)> folder(SDL_GetPrefPath("backstep", "arena"),
                                                            SDL_free);
    if (folder) launch.record_to = folder.get();
  }

  App app(std::move(launch));
  while (window.begin_frame([&app](const SDL_Event& event) { app.take(event); })) {
    app.run_frame();
    window.end_frame(app.frames_per_second());
  }
  return {};
}

}  // namespace arena::play
