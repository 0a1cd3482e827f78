// The README's code. It only has to compile.

#include <backstep/client.hpp>

// clang-format off
struct Pong {
  static constexpr backstep::GameInfo info{.name = "pong", .max_players = 2};
  struct Input { std::int8_t move; backstep::Press serve; BACKSTEP_FIELDS(move, serve); };
  struct State { backstep::Vec2 ball, velocity; BACKSTEP_FIELDS(ball, velocity); };
  static void start(State&, const backstep::Setup&);
  static void step(State&, backstep::Frame<Pong>&);
};
// clang-format on

Pong::Input read_controls();
void draw(const Pong::State& previous, const Pong::State& current, float blend);

void play(const volatile bool& running) {
  backstep::Client<Pong> client{{.server = "127.0.0.1:7777", .room = "demo"}};
  while (running) {
    client.update(read_controls());
    if (client.playing()) draw(client.previous(), client.current(), client.blend());
  }
}
