#include "match.hpp"

#include <iostream>

#include <backstep/client.hpp>
#include <backstep/server.hpp>

#include "pong.hpp"

bool play_match(const std::function<void()>& wait) {
  using namespace backstep;
  ServerOptions hosting;
  hosting.listen = "127.0.0.1:0";
  hosting.match_options = "points=1";
  const Expected<Server> server = Server::start(game_table<Pong>(), hosting);
  if (!server) {
    std::cerr << server.error().message << '\n';
    return false;
  }
  Client<Pong> left{{.server = server->address()}};
  Client<Pong> right{{.server = server->address()}};
  while (left.match_end() == nullptr || right.match_end() == nullptr) {
    for (Client<Pong>* client : {&left, &right}) {
      client->update([](Seat, Tick) { return Pong::Input{.move = -1}; });
      if (const Error* error = client->error()) {
        std::cerr << error->message << '\n';
        return false;
      }
    }
    wait();
  }
  return left.result() && left.confirmed_hash() == right.confirmed_hash();
}
