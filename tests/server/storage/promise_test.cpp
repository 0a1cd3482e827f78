// Each match whose id was given out gets one result. It is the true one, every player who comes
// back is told it, and the backend receives it, whatever is killed, filled or torn.
// BACKSTEP_SEEDS=10000 runs more seeds than the usual few.

#include <deque>

#include <gtest/gtest.h>

#include "server/storage/results/results.hpp"
#include "tests/server/storage/stored_scene.hpp"
#include "tests/support/seeds.hpp"

namespace backstep::testing {
namespace {

using enum Probe::Order;
using Fate = SimulatedDisk::Fate;

auto fields_of(const MatchEnd& end) {
  return std::tuple(end.tick.number, end.digest, int(end.reason), end.result);
}

/// All that a backend has received, by both ways.
struct Ledger {
  std::map<MatchId, std::string> posted;
  std::map<MatchId, std::string> polled;
  std::string cursor;

  void take_post(const PostQueue::Post& post) {
    EXPECT_EQ(posted.emplace(post.match, post.json).first->second, post.json) << "two results";
  }

  void poll(ResultStore& results) {
    const Expected<ResultStore::Page> page = results.fetch_after(cursor);
    ASSERT_TRUE(page) << page.error().message;
    for (const std::string& json : page->results) {
      EXPECT_TRUE(polled.emplace(MatchId{parse_result(json)->match}, json).second) << "twice";
    }
    cursor = page->next;
  }
};

/// A room that the backend has been told is open.
struct Opening {
  Ticket ticket;
  std::vector<PlayerId> players;
  bool rematch = false;
};

/// All that one client has been told.
struct Witness {
  SimulatedClient* client = nullptr;
  PlayerId player{};
  RoomId room{};
  std::optional<MatchId> playing;
  std::map<MatchId, MatchEnd> ends;
  bool asked_for_rematch = false;

  void note(const ClientCore& core) {
    if (core.end() != nullptr) {
      const MatchEnd& first = ends.emplace(core.ended_match(), *core.end()).first->second;
      EXPECT_EQ(fields_of(first), fields_of(*core.end()));
    }
    if (!core.match() || core.match()->id == playing) return;
    EXPECT_TRUE(!playing || std::exchange(asked_for_rematch, false)) << "it strayed";
    playing = core.match()->id;
  }
};

/// How often each kind of thing happened, which shows that the seeds reach it.
using Tally = std::map<std::string, std::uint64_t>;

class Trial {
 public:
  Trial(std::uint64_t seed, Tally& tally)
      : random_(seed),
        tally_(&tally),
        disk_is_sound_(one_in(4)),
        server_({.game = probe_game([](BackstepGame& game) { game.tick_rate = 15; }),
                 .rooms = with_waits_of(one_in(2) ? 4s : 20s),
                 .listener = {.tokens_open_rooms = one_in(2)}},
                seed) {
    server_.disk.reports_space = one_in(2);
    server_.disk.fate = [this](const Path& /*path*/) { return next_fate(); };
  }

  void run() {
    for (int i = 0; i < 60; ++i) {
      if (!server_.is_running()) restart();
      if (server_.is_running()) act();
      strike();
      pass(Duration{random_.below(Duration(600ms).count())});
    }
    calm_down();
    if (!::testing::Test::HasFailure()) check();
  }

 private:
  bool one_in(int count) { return random_.below(count) == 0; }
  auto& any_of(auto& items) { return items[random_.below(items.size())]; }
  void count(const std::string& what) { ++(*tally_)[what]; }

  /// The rooms go on while the disk is at work, as they do on their own threads.
  Fate next_fate() {
    if (one_in(8)) server_.scene.run_for(Duration{random_.below(Duration(40ms).count())});
    const bool is_last_call = calls_until_death_ == 1;
    if (calls_until_death_ > 0) --calls_until_death_;
    if (is_last_call) {
      count("deaths within a write");
      return Fate::die;
    }
    if (failure_odds_ == 0 || !one_in(failure_odds_)) return Fate::succeed;
    count("I/O errors");
    return Fate::fail;
  }

  void restart() {
    if (!disk_is_sound_ && one_in(2)) {
      count("power cuts");
      server_.cut_power();
    }
    if (one_in(4)) calls_until_death_ = random_.between(1, 30);
    count(server_.start() ? "starts" : "failed starts");
  }

  void strike() {
    const int fault = random_.below(24);
    if (fault < 3) calls_until_death_ = random_.between(1, 25);
    if (fault == 3) server_.kill();
    if (fault == 4 && one_in(2)) server_.stop();
    if (disk_is_sound_) return;
    if (fault == 5) {
      count("full disks");
      server_.disk.free = one_in(2) ? 0 : random_.below(4000);
    }
    if (fault == 6 && one_in(2)) failure_odds_ = std::array{1, 3, 20}[random_.below(3)];
    if (fault >= 20) heal_disk();
  }

  void heal_disk() {
    server_.disk.free.reset();
    failure_odds_ = 0;
  }

  void act() {
    if (openings_.empty() || one_in(8)) return open_room();
    const Opening& opening = one_in(4) ? any_of(openings_) : openings_.back();
    const int deed = random_.below(16);
    if (deed == 0) return join(opening, any_of(opening.players));
    if (deed <= 3 && !witnesses_.empty()) {
      return any_of(witnesses_).client->cut_link(Duration{random_.below(Duration(8s).count())});
    }
    Room* const room = server_.scene.host().find_room(opening.ticket.room);
    if (room == nullptr) return;
    if (deed == 4 && one_in(2)) return room->stop(server_.scene.now());
    if (deed == 5) return kick_from(*room, any_of(opening.players));
    constexpr std::array orders{note, nap, nap, pause, resume, resume, finish, finish, finish};
    order(*room, one_in(40) ? fail : any_of(orders));
  }

  void order(Room& room, Probe::Order what) {
    const Probe::Command command{.order = what, .number = random_.below(2000U)};
    static_cast<void>(room.send_command(serialize(command)));
  }

  /// There are few names, so that old tokens meet new rooms.
  void open_room() {
    Opening opening{.ticket = {.room = "room " + std::to_string(random_.below(4)),
                               .room_id = RoomId{++last_id_}},
                    .rematch = one_in(2)};
    MatchPlan plan{.rematch = opening.rematch, .room_id = opening.ticket.room_id};
    const bool has_roster = !one_in(4);
    for (int seat = random_.between(0, 1); seat >= 0; --seat) {
      opening.players.push_back(PlayerId{++last_id_});
      if (has_roster) plan.roster.push_back({opening.players.back(), seat_at(seat), {}});
    }
    if (!server_.open_room(opening.ticket.room, plan)) {
      if (server_.is_running()) refused_.insert(plan.room_id);
      return;
    }
    for (const PlayerId player : opening.players) {
      if (!one_in(8)) join(opening, player);
    }
    openings_.push_back(std::move(opening));
  }

  void join(const Opening& opening, PlayerId player) {
    SimulatedClient& client =
        server_.add(player, opening.ticket, one_in(3) ? links::bad : links::good);
    Witness& witness = witnesses_.emplace_back(Witness{&client, player, opening.ticket.room_id});
    client.after_frame = [this, &witness](ClientCore& core) {
      witness.note(core);
      if (core.end() == nullptr || is_calm_ || witness.asked_for_rematch || !one_in(30)) return;
      witness.asked_for_rematch = true;
      core.rematch();
    };
  }

  void kick_from(Room& room, PlayerId player) {
    if (!has_live_match(room.phase()) || !room.kick(player, server_.scene.now())) return;
    server_.journal().when_stored([this, player, match = room.match()->setup().id](auto stored) {
      if (stored) bans_.emplace(match, player);
    });
  }

  /// Lets time pass, under a backend that is not always there.
  void pass(Duration duration) {
    server_.run_for(duration);
    if (!server_.is_running()) return;
    const Instant now = server_.scene.now();
    while (std::optional<PostQueue::Post> post = server_.posts().take(now)) {
      const bool arrives = is_calm_ || !one_in(4);
      if (arrives) ledger_.take_post(*post);
      if (arrives && (is_calm_ || !one_in(4))) {
        server_.posts().succeeded(*post);
      } else {
        server_.posts().failed(*post, now);
      }
    }
    if (is_calm_ || one_in(3)) ledger_.poll(server_.results());
    server_.scene.host().rooms().each_room([this](const Room& room) { check_room(room); });
  }

  void check_room(const Room& room) {
    EXPECT_FALSE(refused_.contains(room.id())) << "a room that was refused is open";
    if (!has_live_match(room.phase())) return;
    for (const Seating::Holder& holder : room.membership().seating().holders()) {
      EXPECT_FALSE(bans_.contains({room.match()->setup().id, holder.player})) << "a ban is lost";
    }
  }

  void calm_down() {
    is_calm_ = true;
    heal_disk();
    calls_until_death_ = 0;
    if (!server_.is_running()) {
      const Expected<> started = server_.start();
      ASSERT_TRUE(started) << started.error().message;
    }
    const auto is_done = [](const Witness& witness) {
      const ClientCore& core = witness.client->core();
      return core.error() != nullptr || core.end() != nullptr;
    };
    for (int second = 0;; ++second) {
      ASSERT_LT(second, 90) << server_.journal().store().unfinished().size() << " have no result";
      for (int name = 0; name < 4; ++name) {
        Room* const room = server_.scene.host().find_room("room " + std::to_string(name));
        if (room != nullptr && second < 30) order(*room, finish);
        if (room != nullptr && second >= 30) room->stop(server_.scene.now());
      }
      pass(1s);
      if (server_.journal().store().unfinished().empty() &&
          server_.results().unposted_count() == 0 && std::ranges::all_of(witnesses_, is_done)) {
        return;
      }
    }
  }

  void check() {
    EXPECT_EQ(ledger_.posted, ledger_.polled);
    ServerRecord& record = server_.scene.record();
    std::map<RoomId, int> matches_in;
    for (const auto& [match] : record.events_of<room_event::MatchAnnounced>()) {
      SCOPED_TRACE("match " + DataFolder::name(match));
      ASSERT_TRUE(ledger_.posted.contains(match)) << "it has no result";
      check_result(*parse_result(ledger_.posted.at(match)));
      if (++matches_in[record.rooms.at(match).id] > 1) count("rematches");
      EXPECT_TRUE(record.rooms.at(match).by_backend) << "an old token opened a room";
    }
    for (const Opening& opening : openings_) {
      EXPECT_TRUE(opening.rematch || matches_in[opening.ticket.room_id] == 1);
    }
    for (const Witness& witness : witnesses_) check_witness(witness);
    (*tally_)["bans"] += bans_.size();
    (*tally_)["refused rooms"] += refused_.size();
  }

  void check_result(const MatchResult& result) {
    const MatchId match{result.match};
    ServerRecord& record = server_.scene.record();
    count(std::string("results: ") + std::string(to_string(result.end.reason)));
    ASSERT_FALSE(result.failure.starts_with("set aside")) << result.failure;

    // It is the last end that a room came to. An earlier one was never stored, nor told to anyone.
    const std::vector ends = record.events_of<room_event::MatchEnded>();
    const auto last =
        std::ranges::find(std::views::reverse(ends), match, &room_event::MatchEnded::match);
    ASSERT_NE(last.base(), ends.begin());
    EXPECT_EQ(fields_of(result.end), fields_of(last->end));
    EXPECT_EQ(result.hash, last->hash);

    // Only a disk that loses ticks can take back a game's own finish.
    std::uint32_t epoch = 0;
    for (const auto& recovered : record.events_of<room_event::MatchRecovered>()) {
      if (recovered.setup.id == match) epoch = recovered.setup.epoch;
    }
    if (epoch > 0) count("matches with a new epoch");
    EXPECT_TRUE(epoch == 0 || !disk_is_sound_);
    const MatchRecord* const played = record.find(match, epoch);
    if (played != nullptr && played->ended && played->ended->end.reason == EndReason::finished) {
      EXPECT_EQ(fields_of(result.end), fields_of(played->ended->end));
    }

    const Expected<ReplayFile> replay = server_.verified_replay(match);
    if (replay && replay->end()) {
      count("replays that verify");
      EXPECT_EQ(fields_of(*replay->end()), fields_of(result.end));
    } else {
      count("replays that lack their end");
      EXPECT_FALSE(disk_is_sound_) << (replay ? "its replay has no end" : replay.error().message);
    }
  }

  void check_witness(const Witness& witness) {
    for (const auto& [match, end] : witness.ends) {
      EXPECT_EQ(server_.scene.record().rooms.at(match).id, witness.room);
      ASSERT_TRUE(ledger_.posted.contains(match));
      EXPECT_EQ(fields_of(end), fields_of(parse_result(ledger_.posted.at(match))->end));
      count(match == witness.playing ? "players told" : "latecomers told");
    }
    EXPECT_TRUE(witness.client->audit().silently_wrong.empty());
    const Error* const error = witness.client->core().error();
    const bool is_told =
        witness.playing ? witness.ends.contains(*witness.playing) : !witness.ends.empty();
    if (is_told) return;
    ASSERT_NE(error, nullptr);
    if (error->code == ErrorCode::replaced) {
      EXPECT_GT(std::ranges::count(witnesses_, witness.player, &Witness::player), 1);
    }
    constexpr std::array excuses{ErrorCode::kicked, ErrorCode::replaced, ErrorCode::game_failed};
    count("sent away: " + error->message.substr(0, error->message.find(':')));
    // One who never got into a match may be refused a seat in a new one.
    const bool is_turned_away =
        error->code == ErrorCode::room_full || error->message == "the server is shutting down";
    if (!witness.playing && is_turned_away) return;
    EXPECT_NE(std::ranges::count(excuses, error->code), 0) << error->message;
  }

  Random random_;
  Tally* tally_;
  bool disk_is_sound_;  ///< Then only the process dies, and no tick may be lost.
  bool is_calm_ = false;
  int calls_until_death_ = 0;
  int failure_odds_ = 0;
  std::uint64_t last_id_ = 0;
  StoredScene server_;

  Ledger ledger_;
  std::deque<Opening> openings_;
  std::set<RoomId> refused_;
  std::set<std::pair<MatchId, PlayerId>> bans_;
  std::deque<Witness> witnesses_;
};

TEST(Promise, EachMatchHasOneTrueResultAndEveryoneLearnsIt) {
  Tally tally;
  for (const std::uint64_t seed : seeds(200)) {
    SCOPED_TRACE("seed " + std::to_string(seed));
    Trial(seed, tally).run();
    if (HasFailure()) return;
  }
  for (const auto& [what, times] : tally) std::cout << times << '\t' << what << '\n';
}

}  // namespace
}  // namespace backstep::testing
