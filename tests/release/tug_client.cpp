// tug_client SERVER SHOUT plays one match, in the words of release 0.1.0's manual. It must go on
// compiling as it is.

#include <iomanip>
#include <iostream>
#include <thread>

#include <backstep/client.hpp>
#include <backstep/testing.hpp>

#include "tug.hpp"

namespace {

int complain(const std::string& message) {
  std::cerr << message << '\n';
  return 1;
}

int play(const std::string& server, std::uint8_t shout) {
  backstep::Client<Tug> client{{.server = server,
                                .room = "demo",
                                .match_options = "slack=30",
                                .play = {.connect_timeout = std::chrono::seconds{90}}}};
  backstep::Easing<float> easing;
  bool has_shouted = false;
  int heard = 0;
  for (int frame = 0; !client.error() && !client.match_end(); ++frame) {
    client.update(Tug::Input{.pull = 1, .heave = frame % 5 == 0});
    if (!has_shouted && client.status() == backstep::ClientStatus::playing) {
      has_shouted = bool(client.send(Tug::Command{shout}));
    }
    for (const auto& news : client.events()) {
      if (news.stage == backstep::EventStage::confirmed) heard += news.event.shout;
    }
    if (const auto revision = client.revision()) {
      easing.correct(float(revision->before.knot.x.to_int()),
                     float(revision->after.knot.x.to_int()));
    }
    std::this_thread::sleep_for(std::chrono::milliseconds{16});
  }
  if (client.error()) return complain(client.error()->message);
  if (!client.result()) return complain("the match has no result");
  std::cout << to_string(client.status()) << " noise " << client.result()->noise << " heard "
            << heard << " slack " << client.current().slack << " hash " << std::hex
            << std::setfill('0') << std::setw(16) << client.confirmed_hash() << '\n';
  return 0;
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 3) return complain("usage: tug_client SERVER SHOUT");
  const auto report = backstep::check<Tug>({.seed = 7});
  if (!report) return complain(report.error().message);
  if (report->finding) return complain(to_string(*report->finding));
  return play(argv[1], static_cast<std::uint8_t>(std::stoi(argv[2])));
}
