#include <iostream>
#include <thread>

#include <termios.h>
#include <unistd.h>

#include <backstep/client.hpp>

#include "pong.hpp"

static void draw(const Pong::State& state) {
  std::string screen = "\033[H\033[J";
  const auto put = [&](backstep::Fixed x, backstep::Fixed y, const std::string& text) {
    screen += "\033[" + std::to_string(clamp(y, 0, Pong::height).to_int() + 2) + ';' +
              std::to_string(clamp(x, 0, Pong::width).to_int() + 1) + 'H' + text;
  };
  for (int y = -Pong::reach; y <= Pong::reach; ++y) {
    put(0, state.paddles[0] + y, "|");
    put(Pong::width, state.paddles[1] + y, "|");
  }
  put(state.ball.x, state.ball.y, "o");
  std::cout << screen << "\033[H" << state.scores[0] << " : " << state.scores[1] << "  ";
}

static int play(const std::string& server) {
  backstep::Client<Pong> client{{.server = server, .room = "demo"}};
  Pong::Input input;
  for (char key = 0; key != 'q' && key != '\3' && !client.error() && !client.match_end();) {
    if (read(STDIN_FILENO, &key, 1) == 1) input.move = std::int8_t((key == 's') - (key == 'w'));
    client.update(input);
    draw(client.current());
    std::cout << to_string(client.status()) << "  w: up, s: down, q: quit" << std::flush;
    std::this_thread::sleep_for(std::chrono::milliseconds{16});
  }
  std::cout << "\n\033[J";
  if (client.match_end()) std::cout << "hash " << std::hex << client.confirmed_hash() << '\n';
  if (client.error()) std::cerr << client.error()->message << '\n';
  return client.error() ? 1 : 0;
}

int main(int argc, char** argv) {
  termios saved{};
  tcgetattr(STDIN_FILENO, &saved);
  termios keys = saved;  // Each key comes at once, and reading never waits.
  keys.c_lflag &= ~(ICANON | ECHO | ISIG);
  keys.c_cc[VMIN] = 0;
  tcsetattr(STDIN_FILENO, TCSANOW, &keys);
  const int status = play(argc > 1 ? argv[1] : "127.0.0.1:7777");
  tcsetattr(STDIN_FILENO, TCSANOW, &saved);
  return status;
}
