#pragma once

#include "tests/server/app/program.hpp"
#include "tools/harness/process_tree.hpp"
#include "tools/harness/wild/wild_player.hpp"

namespace backstep::testing {

/// backstep-server with the game `wild`, and rooms that each have one player.
class WildServer : public Program {
 protected:
  struct Room {
    std::string name;
    std::string match;
    WildPlayer player;
  };

  /// `request` has what else the room is opened with.
  Room& open(const std::string& name, const std::string& match_options = "",
             Json request = Json::object(), std::uint32_t version = 1) {
    request.update(
        {{"name", name}, {"options", match_options}, {"roster", Json::parse(R"([{"player":7}])")}});
    const Json opened = backend->open_room(request);
    return rooms.emplace_back(
        name, opened.at("match"),
        WildPlayer({.token = first_token(opened), .play = {.connect_timeout = patience}}, version));
  }

  template <class Done>
  void play_until(Done done, int line = __builtin_LINE()) {
    until(
        [&] {
          for (Room& room : rooms) room.player.play_frame();
          return done();
        },
        line);
  }

  void play_on(const Room& room, std::int64_t ticks = 10, int line = __builtin_LINE()) {
    const Tick goal = room.player.confirmed_tick() + ticks;
    play_until([&] { return room.player.confirmed_tick() >= goal; }, line);
  }

  /// Opens rooms that do nothing wrong, and waits until they play.
  void open_healthy(std::size_t count) {
    for (std::size_t i = 0; i < count; ++i)
      healthy.push_back(&open("healthy-" + std::to_string(i)));
    for (const Room* const room : healthy) play_on(*room, 3);
  }

  std::vector<Json> lines_of(const std::string& event, const std::string& room = "") {
    std::vector<Json> found;
    for (const std::string& line : process->lines(R"("event":")" + event + '"')) {
      if (Json entry = Json::parse(line); room.empty() || entry.at("room") == room)
        found.push_back(std::move(entry));
    }
    return found;
  }

  Json await_line(const std::string& event, const std::string& room = "",
                  int line = __builtin_LINE()) {
    play_until([&] { return !lines_of(event, room).empty(); }, line);
    return lines_of(event, room).front();
  }

  Json result_of(const Room& room) {
    play_until([&] { return backend->get("/results/" + room.match).status == 200; });
    return Json::parse(backend->get("/results/" + room.match).body);
  }

  [[nodiscard]] std::string replay_of(const Room& room) const {
    return folder / ("data/replays/" + room.match + ".replay");
  }

  /// It plays on, ends when it is told to, and has lost no tick; and its player, its result and its
  /// replay, played by the tame game, agree.
  void expect_unharmed(Room& room) {
    SCOPED_TRACE(room.name);
    play_on(room);
    backend->close_room(room.name);
    const Json result = result_of(room);
    EXPECT_EQ(result.at("reason"), "stopped");
    EXPECT_FALSE(result.contains("failure"));
    play_until([&] {
      return room.player.match_end() != nullptr && !lines_of("match_ended", room.name).empty();
    });
    EXPECT_EQ(room.player.stats().desyncs, 0);

    ReplayFile file = *ReplayFile::open(replay_of(room));
    EXPECT_EQ(file.header().setup.epoch, 0);
    BackstepGame tame = synthetic::game();
    tame.version = file.header().game.version;
    ReplayPlayer replay = *ReplayPlayer::create(*LoadedGame::open(tame), std::move(file));
    const Expected<> verified = verify(replay);
    EXPECT_TRUE(verified) << verified.error().message;
    EXPECT_EQ(result.at("hash"), hash_text(replay.match().hash()));
    ASSERT_TRUE(replay.seek(room.player.confirmed_tick()));
    EXPECT_EQ(room.player.confirmed_hash(), replay.match().hash());
  }

  void expect_healthy_unharmed() {
    for (Room* const room : healthy) expect_unharmed(*room);
  }

  [[nodiscard]] std::vector<int> workers() const { return children_of(process->id()); }

  void kill_workers() {
    const std::size_t lost = lines_of("worker_lost").size();
    const std::vector<int> victims = workers();
    for (const int worker : victims) ::kill(worker, SIGKILL);
    play_until([&] { return lines_of("worker_lost").size() >= lost + victims.size(); });
  }

  void TearDown() override {
    if (HasFailure() && process) std::puts((process->output() + process->errors()).c_str());
  }

  const Words wild{"--game", built_module("wild")};
  std::deque<Room> rooms;
  std::vector<Room*> healthy;
};

}  // namespace backstep::testing
