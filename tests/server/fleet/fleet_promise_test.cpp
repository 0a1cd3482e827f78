// Whatever is killed, frozen, cut off or moved among three servers, a match has one result, and one
// history in each epoch. BACKSTEP_SEEDS=10000 runs more seeds than the usual few.

#include <gtest/gtest.h>

#include "server/storage/results/results.hpp"
#include "tests/server/fleet/fleet_scene.hpp"
#include "tests/support/seeds.hpp"

namespace backstep::testing {
namespace {

using enum Probe::Order;

/// How often each kind of thing happened, which shows that the seeds reach it.
using Counts = std::map<std::string, std::uint64_t>;

class FleetTrial {
 public:
  FleetTrial(std::uint64_t seed, Counts& counts)
      : random_(seed),
        counts_(&counts),
        fleet_({.game = probe_game([](BackstepGame& game) { game.tick_rate = 10; }),
                .rooms = with_waits_of(one_in(2) ? 5s : 15s)},
               seed) {
    fleet_.world.store_delay = one_in(3) ? 20ms : 500us;
  }

  void run() {
    for (int i = 0; i < 50; ++i) {
      act();
      strike();
      pass(up_to(one_in(3) ? 100ms : 1200ms));
    }
    calm_down();
    if (!::testing::Test::HasFailure()) check();
  }

 private:
  struct Witness {
    const SimulatedClient* client = nullptr;
    std::optional<MatchId> playing;
  };

  bool one_in(int count) { return random_.below(count) == 0; }
  auto& any_of(auto& items) { return items[random_.below(items.size())]; }
  Duration up_to(Duration most) { return Duration{random_.below(most.count())}; }
  void count(const std::string& what, std::uint64_t times = 1) { (*counts_)[what] += times; }

  void act() {
    if (openings_.empty() || one_in(10)) return open_room();
    const FleetScene::Opening& opening = one_in(3) ? any_of(openings_) : openings_.back();
    const std::string& name = opening.ticket.room;
    SimulatedServer& asked = any_of(fleet_.servers);
    const int deed = random_.below(16);
    if (deed == 0) return join(opening, PlayerId{1});
    if (deed == 1) return any_of(fleet_.clients())->cut_link(up_to(6s));
    if (!asked.is_awake()) return;
    if (deed < 10) {
      const std::optional<Address> to =
          one_in(2) ? std::optional(any_of(fleet_.servers).address()) : std::nullopt;
      return asked.fleet().move(name, to, [this](const Expected<Address>& moved) {
        count(moved ? "moves" : "failed moves");
      });
    }
    constexpr std::array orders{note, nap, pause, resume, resume, finish};
    const RoomAction action =
        one_in(10)
            ? RoomAction(room_action::Stop{})
            : room_action::Command{serialize(Probe::Command{any_of(orders), random_.below(2000U)})};
    // A server that has been fenced takes a request for its own copy too.
    if (Room* const room = asked.host().find_room(name);
        room != nullptr && has_live_match(room->phase())) {
      static_cast<void>(room->act(action, fleet_.now()));
    } else {
      asked.fleet().act(name, action, [this](const Expected<>& done) {
        count(done ? "requests passed on" : "requests refused");
      });
    }
  }

  void open_room() {
    const auto opening = fleet_.open(random_.below(fleet_.servers.size()),
                                     "room " + std::to_string(++rooms_), {.rematch = one_in(3)});
    if (!opening) return;
    openings_.push_back(*opening);
    for (int player = random_.between(1, 2); player > 0; --player) join(*opening, PlayerId(player));
  }

  void join(const FleetScene::Opening& opening, PlayerId player) {
    SimulatedClient& client =
        fleet_.join(opening, player, one_in(3) ? links::bad : links::good, true);
    Witness& witness = witnesses_.emplace_back(Witness{&client});
    client.after_frame = [this, &witness](ClientCore& core) {
      if (core.match()) witness.playing = core.match()->id;
      if (core.end() == nullptr) return;
      const auto [first, is_new] = told_.try_emplace(core.ended_match(), *core.end());
      EXPECT_EQ(first->second.digest, core.end()->digest) << "players were told two results";
      EXPECT_EQ(first->second.reason, core.end()->reason) << "players were told two results";
      if (!is_calm_ && one_in(40)) core.rematch();
    };
  }

  void strike() {
    SimulatedServer& server = any_of(fleet_.servers);
    if (!server.is_running()) return server.start();
    const int fault = random_.below(40);
    if (fault < 7 && fleet_.now() < spare_until_) return;
    if (fault < 4) note_run(server);
    if (fault == 0) server.kill();
    if (fault == 1) server.cut_power();
    if (fault == 2) vanish(server);
    if (fault == 3) server.start();
    if (fault == 4) server.terminate();
    if (fault == 5) server.freeze(up_to(8s));
    if (fault == 6) server.cut_from_store(up_to(8s));
    if (fault == 7) server.cut_from_clients(up_to(5s));
    if (fault == 8 && one_in(2) && fleet_.now() >= spare_until_)
      fleet_.world.store_down_until = fleet_.now() + up_to(5s);
    if (fault >= 9 && fault < 14) wipe_store();
  }

  /// A match that the store has never had, or has forgotten, goes with its server's disk.
  void vanish(SimulatedServer& server) {
    const std::vector<std::string> keys = fleet_.world.store.keys();
    for (const auto& [match, held] : server.fleet().replicator().matches()) {
      if (std::ranges::count(keys, StoreKeys(0).owner(match)) == 0) lost_with_a_disk_.insert(match);
    }
    server.vanish();
  }

  /// A store that keeps nothing is covered only while every server is there to fill it again.
  void wipe_store() {
    const auto is_well = [this](SimulatedServer& server) {
      return server.is_well_since() < fleet_.now() - 2s &&
             server.fleet().registry().vanished().empty();
    };
    if (fleet_.now() < fleet_.world.store_down_until + 2s ||
        !std::ranges::all_of(fleet_.servers, is_well))
      return;
    count("stores wiped");
    fleet_.world.store.wipe();
    spare_until_ = fleet_.now() + 4s;
  }

  void note_run(SimulatedServer& server) {
    const FleetMetrics metrics = server.fleet().metrics();
    count("takeovers", metrics.taken_over);
    count("rooms fenced", metrics.fenced);
  }

  /// Lets time pass, under a backend that is not always there.
  void pass(Duration duration) {
    fleet_.run_for(duration);
    for (SimulatedServer& server : fleet_.servers) {
      if (!server.is_awake() || (!is_calm_ && one_in(2))) continue;
      while (const std::optional<PostQueue::Post> post = server.posts().take(fleet_.now())) {
        EXPECT_EQ(posted_.emplace(post->match, post->json).first->second, post->json)
            << "two results";
        server.posts().succeeded(*post);
        check_replay(server, *parse_result(post->json));
      }
    }
  }

  void check_replay(const SimulatedServer& server, const MatchResult& result) {
    EXPECT_EQ(result.failure, "");
    const Expected<ReplayFile> replay = server.verified_replay(MatchId{result.match});
    ASSERT_TRUE(replay) << replay.error().message;
    EXPECT_EQ(replay->end().value_or(MatchEnd{}).digest, result.end.digest);
    const bool is_whole =
        replay->first_tick() == Tick{0} &&
        std::ranges::count(replay->chapters(), false, &ReplayFile::Chapter::follows) == 1;
    count(is_whole ? "whole replays" : "replays with a gap");
  }

  [[nodiscard]] std::vector<MatchId> owed() {
    std::vector<MatchId> matches;
    for (const auto& [match] : fleet_.record().events_of<room_event::MatchAnnounced>()) {
      if (!posted_.contains(match) && !lost_with_a_disk_.contains(match)) matches.push_back(match);
    }
    return matches;
  }

  void calm_down() {
    is_calm_ = true;
    const auto is_done = [this](const Witness& witness) {
      const ClientCore& core = witness.client->core();
      return core.error() != nullptr || core.end() != nullptr ||
             (witness.playing && lost_with_a_disk_.contains(*witness.playing));
    };
    for (int second = 0;
         !owed().empty() || !std::ranges::all_of(witnesses_, is_done) || second < 10; ++second) {
      ASSERT_LT(second, 120) << owed().size() << " have no result";
      for (SimulatedServer& server : fleet_.servers) {
        if (!server.is_running()) server.start();
        for (const FleetScene::Opening& opening : openings_) {
          Room* const room = server.host().rooms().find(opening.ticket.room_id);
          if (room == nullptr || !has_live_match(room->phase())) continue;
          static_cast<void>(room->send_command(serialize(Probe::Command{finish})));
          if (second >= 8) room->stop(fleet_.now());
        }
      }
      pass(1s);
    }
  }

  void check() {
    EXPECT_EQ(fleet_.world.second_histories, std::vector<std::string>{});
    EXPECT_EQ(fleet_.world.store.keys_that_never_expire(), std::vector<std::string>{});
    for (SimulatedServer& server : fleet_.servers) {
      if (server.is_running()) note_run(server);
    }
    for (const auto& [match, end] : told_) {
      if (lost_with_a_disk_.contains(match) && !posted_.contains(match)) continue;
      ASSERT_TRUE(posted_.contains(match));
      const MatchEnd posted = parse_result(posted_.at(match))->end;
      EXPECT_EQ(std::tie(end.tick, end.digest, end.reason),
                std::tie(posted.tick, posted.digest, posted.reason));
    }
    for (const Witness& witness : witnesses_) {
      EXPECT_TRUE(witness.client->audit().silently_wrong.empty());
      const Error* const error = witness.client->core().error();
      count(error == nullptr ? "players told" : "sent away: " + error->message.substr(0, 40));
    }
    count("results", posted_.size());
    count("matches that only a lost disk had", lost_with_a_disk_.size());
  }

  Random random_;
  Counts* counts_;
  FleetScene fleet_;
  bool is_calm_ = false;
  Instant spare_until_;
  int rooms_ = 0;
  std::deque<FleetScene::Opening> openings_;
  std::deque<Witness> witnesses_;
  std::map<MatchId, std::string> posted_;
  std::map<MatchId, MatchEnd> told_;
  std::set<MatchId> lost_with_a_disk_;
};

TEST(FleetPromise, EachMatchHasOneResultAndOneHistoryInEachEpoch) {
  Counts counts;
  for (const std::uint64_t seed : seeds(100)) {
    SCOPED_TRACE("seed " + std::to_string(seed));
    FleetTrial(seed, counts).run();
    if (HasFailure()) return;
  }
  for (const auto& [what, times] : counts) std::cout << times << '\t' << what << '\n';
}

}  // namespace
}  // namespace backstep::testing
