// Plays one match of `arena` with the game's own bot, and prints the hash that it ended on.

#include <iomanip>
#include <iostream>
#include <thread>

#include <backstep/client.hpp>

#include "arena/arena.hpp"

namespace {

using namespace backstep;
using namespace std::chrono_literals;

class Autopilot final : public InputSource {
 public:
  explicit Autopilot(Session& session) : session_(&session) {}

  void read(Seat seat, Tick tick, MutableBytes input) override {
    session_->play_bot(seat, tick, random_.next64(), input);
  }

 private:
  Session* session_;
  Random random_{1};
};

}  // namespace

int main(int argc, char** argv) {
  if (argc != 2) {
    std::cerr << "usage: player HOST:PORT\n";
    return 2;
  }
  // The delay makes it predict and roll back.
  Client<arena::Arena> client{
      {.server = argv[1], .impairment = links::typical, .play = {.connect_timeout = 60s}}};
  Autopilot autopilot(client);
  while (client.status() != ClientStatus::finished) {
    client.update(autopilot);
    if (const Error* error = client.error()) {
      std::cerr << "player: " << error->message << '\n';
      return 1;
    }
    std::this_thread::sleep_for(10ms);
  }
  const ClientStats stats = client.stats();
  std::cout << "hash " << std::hex << std::setfill('0') << std::setw(16) << client.confirmed_hash()
            << std::dec << ", " << stats.rollbacks << " rollbacks, " << stats.desyncs
            << " desyncs\n";
  return stats.desyncs == 0 ? 0 : 1;
}
