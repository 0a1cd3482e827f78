// A randomized run: every kind of fault at once, with joins, leaves, commands, events,
// messages and corruption. BACKSTEP_SEEDS=10000 runs more seeds than the usual few.

#include <algorithm>
#include <deque>
#include <map>
#include <sstream>

#include <gtest/gtest.h>

#include "tests/support/scene/scene.hpp"
#include "tests/support/seeds.hpp"
#include "tools/harness/heap/heap.hpp"

namespace backstep::testing {
namespace {

using enum Probe::Order;

/// What one client has sent and been told.
struct Ledger {
  std::map<CommandId, std::uint32_t> awaiting_receipt;
  std::vector<std::uint32_t> landed;
  std::map<std::pair<std::uint32_t, std::uint64_t>, int> unsettled_events;
  bool expects_to_finish = true;
  std::vector<std::uint32_t> received;  ///< The number of each room message.

  void note(const ClientCore& core) {
    for (const RoomMessage& message : core.messages())
      received.push_back(*deserialize<std::uint32_t>(message.payload));
    for (const Receipt& receipt : core.receipts()) {
      const auto sent = awaiting_receipt.extract(receipt.command);
      ASSERT_FALSE(sent.empty()) << "a second receipt";
      if (receipt.landed) landed.push_back(sent.mapped());
    }
    for (const RawEvent& event : core.events()) {
      int& open = unsettled_events[{event.type, event.key}];
      open += event.stage == EventStage::fired ? 1 : -1;
      ASSERT_GE(open, 0) << "an event was settled twice, or never fired";
    }
  }
};

/// A room message, whose number is its place among all that were sent.
struct Said {
  std::size_t sender = 0;
  std::vector<PlayerId> to;
  std::vector<std::size_t> owed_to;  ///< The clients that were in the room, and may hear it.
};

class Chaos {
 public:
  explicit Chaos(std::uint64_t seed)
      : random_(seed),
        game_(random_game()),
        short_grace_(random_.below(2) == 0),
        delays_spectators_(random_.below(3) == 0),
        scene_(random_host(), seed) {}

  void run() {
    const std::int64_t heap = heap_bytes();
    scene_.add(links::good, {.options = {.player = PlayerId{0}}});
    ledgers_.emplace_back();
    watch_newest();
    ASSERT_TRUE(scene_.await_play());
    for (int i = random_.between(1, 4); i > 0; --i) add_client();
    for (int i = 0; i < 60; ++i) {
      strike();
      say(random_.below(ledgers_.size()));
      scene_.run_for(random_duration(500ms));
      ASSERT_LE(heap_bytes() - heap, std::ssize(ledgers_) * (512 << 10) + (8 << 20));
    }
    calm_down();
    check();
  }

 private:
  GameHandle random_game() {
    return probe_game([this](BackstepGame& game) {
      game.tick_rate = std::array<std::uint32_t, 6>{10, 30, 60, 60, 60, 144}[random_.below(6)];
      game.flags = std::array<std::uint32_t, 4>{0, 0, BACKSTEP_GAME_LOCKSTEP,
                                                BACKSTEP_GAME_LIGHT_PREDICTION}[random_.below(4)];
      game.flags |=
          BACKSTEP_GAME_PRESENCE | (random_.below(2) == 0 ? BACKSTEP_GAME_WAKE_ON_PRESENCE : 0);
      game.tolerance = std::array<std::uint32_t, 4>{1, 2, 2, 10}[random_.below(4)];
      if (random_.below(3) == 0) game.flat_size = 0;
    });
  }

  HostConfig random_host() {
    return {.game = game_,
            .rooms = {.seat_grace = short_grace_ ? 2s : 60s,
                      .spectator_delay = delays_spectators_ ? 3s : 0s}};
  }

  Duration random_duration(Duration most) { return Duration{random_.below(most.count())}; }

  Impairment random_link() {
    Impairment link = std::array{Impairment{}, links::good, links::typical, links::bad,
                                 links::awful}[random_.below(5)];
    if (random_.below(4) == 0) link.burst_loss = 0.02;
    if (random_.below(4) == 0) link.duplication = 0.1;
    if (random_.below(6) == 0) link.bits_per_second = 200'000;
    if (random_.below(6) == 0) {
      link.stall_interval = 2s + random_duration(2s);
      link.stall_length = random_duration(600ms);
    }
    return link;
  }

  void add_client(std::optional<ClientSpec> restarted = {}) {
    ClientSpec spec = restarted.value_or(ClientSpec{});
    if (!restarted) {
      spec.options = {.spectate = random_.below(5) == 0,
                      .seats = std::uint8_t(random_.below(6) == 0 ? 2 : 1),
                      .player = PlayerId{ledgers_.size()},
                      .play = {.connect_timeout = 60s}};
      spec.downlink = random_link();
      spec.frame_rate = std::array{0.0, 30.0, 60.0, 144.0}[random_.below(4)];
      spec.clock_drift = random_.between(-3, 3) / 1000.0;
      spec.step_time = random_.below(8) == 0 ? 2ms : 0ms;
      spec.frame_noise = random_.below(2) == 0 ? random_duration(4ms) : 0ms;
    }
    scene_.add(random_link(), spec);
    ledgers_.emplace_back();
    watch_newest();
  }

  void watch_newest() {
    scene_.clients().back()->after_frame = [&ledger = ledgers_.back()](ClientCore& core) {
      ledger.note(core);
    };
  }

  void command(std::size_t index, Probe::Order order) {
    SimulatedClient& client = *scene_.clients()[index];
    if (client.core().seats().empty()) return;
    Probe::Command sent{.order = order, .number = ++commands_};
    if (random_.below(10) == 0) sent.ballast.resize(random_.below(3000));
    if (const Expected<CommandId> id = send(client, sent))
      ledgers_[index].awaiting_receipt[*id] = sent.number;
  }

  [[nodiscard]] bool may_hear(std::size_t index, const Said& said) const {
    const auto options = [this](std::size_t i) -> auto& {
      return scene_.clients()[i]->spec().options;
    };
    if (!said.to.empty() && said.to[0] != options(index).player) return false;
    return !delays_spectators_ || !options(said.sender).spectate || options(index).spectate;
  }

  void say(std::size_t index) {
    const auto& clients = scene_.clients();
    const std::size_t named = random_.below(2 * clients.size());
    std::vector<PlayerId> to;
    if (named < clients.size()) to.push_back(*clients[named]->spec().options.player);
    const auto number = static_cast<std::uint32_t>(said_.size());
    if (!clients[index]->core().send_message(serialize(number), to)) return;
    Said& said = said_.emplace_back(Said{index, to});
    for (std::size_t i = 0; i < clients.size(); ++i) {
      if (may_hear(i, said) && clients[i]->core().player()) said.owed_to.push_back(i);
    }
  }

  /// The first client is spared what would remove it, so that the match lives to its end.
  void strike() {
    const std::size_t index = random_.below(ledgers_.size());
    SimulatedClient& client = *scene_.clients()[index];
    if (client.crashed() || client.core().error()) return;
    const Duration long_while = random_duration(index == 0 || random_.below(4) != 0 ? 2s : 14s);
    const int fault = random_.below(22);
    if (fault >= 19 && index == 0) return;
    if (fault >= 19) ledgers_[index].expects_to_finish = false;
    switch (fault) {
      case 0:
        return client.cut_link(long_while);
      case 1:
        return client.freeze(long_while);
      case 2:
        return client.move_to(scene_.fresh_address());
      case 3: {
        const Impairment up = index == 0 ? links::bad : random_link();
        return client.set_link(up, index == 0 ? up : random_link());
      }
      case 4:
        return client.corrupt(Tick{}, random_.next());
      case 5:
        return client.core().set_input_delay(random_.below(7U));
      case 6:
        return scene_.freeze_server(random_duration(1500ms));
      case 7:
        return command(index, random_.below(3) == 0 ? pause : resume);
      case 8:
        return scene_.order({.order = random_.below(2) == 0 ? nap : resume, .number = 300});
      case 9:
        return resume_server();
      case 10:
      case 11:
        return add_client();
      case 12:
        return client.sleep(long_while);
      case 13:
        return client.block_port();
      case 19:
        return client.leave();
      case 20:
        return client.crash();
      case 21:
        client.crash();
        return add_client(client.spec());
      default:
        for (int i = random_.between(1, 6); i > 0; --i) command(index, note);
    }
  }

  void resume_server() {
    // A short grace would run out before the first client had noticed, and end the match.
    if (random_.below(4) != 0 || short_grace_ || !scene_.room().match()->started()) return;
    const Checkpoint checkpoint = scene_.checkpoint();
    scene_.replace_server();
    ASSERT_TRUE(scene_.host().resume_room(checkpoint, scene_.now()));
    scene_.host().advance(scene_.now());
    owed_from_ = said_.size();
  }

  void calm_down() {
    for (const auto& client : scene_.clients()) client->set_link(links::good, links::good);
    for (int second = 0; second < 20; ++second) {
      scene_.order({.order = resume});
      scene_.run_for(1s);
    }
    EXPECT_TRUE(scene_.await_play(2s)) << describe();
    check_presence();
    scene_.order({.order = finish});
    scene_.run_for(6s);
  }

  [[nodiscard]] bool has_stayed(std::size_t index) const {
    return ledgers_[index].expects_to_finish && scene_.clients()[index]->core().error() == nullptr;
  }

  /// Every client, and the match, knows who is there.
  void check_presence() {
    std::map<PlayerId, std::vector<Seat>> there;
    for (std::size_t i = 0; i < ledgers_.size(); ++i) {
      const ClientCore& core = scene_.clients()[i]->core();
      if (has_stayed(i) && !core.seats().empty())
        there[*core.player()] = {core.seats().begin(), core.seats().end()};
    }
    for (std::size_t i = 0; i < ledgers_.size(); ++i) {
      if (!has_stayed(i)) continue;
      std::map<PlayerId, std::vector<Seat>> listed;
      for (const RoomMember& member : scene_.clients()[i]->core().members()) {
        if (member.connected && member.loaded) listed[member.player] = member.seats;
      }
      EXPECT_EQ(listed, there) << "client " << i << " of " << describe();
    }
    const Timeline& timeline = scene_.match().timeline();
    for (std::size_t i = 0; i < timeline.inputs().seat_count(); ++i) {
      const Seat seat = seat_at(i);
      EXPECT_EQ(timeline.inputs().disconnected(seat),
                timeline.inputs().occupied(seat) && !there.contains(timeline.player(seat)));
    }
  }

  void check_messages() {
    for (std::size_t i = 0; i < ledgers_.size(); ++i) {
      std::map<std::size_t, std::uint32_t> least_next;  // By sender.
      for (const std::uint32_t number : ledgers_[i].received) {
        EXPECT_GE(number, std::exchange(least_next[said_.at(number).sender], number + 1))
            << "a message came twice, or out of order";
        EXPECT_TRUE(may_hear(i, said_[number]));
      }
    }
    for (std::size_t number = owed_from_; number < said_.size(); ++number) {
      for (const std::size_t i : said_[number].owed_to) {
        if (!has_stayed(i) || !has_stayed(said_[number].sender)) continue;
        EXPECT_EQ(std::ranges::count(ledgers_[i].received, number), 1)
            << "message " << number << " for client " << i;
      }
    }
  }

  std::string describe() {
    std::ostringstream text;
    text << game_->table().tick_rate << " Hz, flags " << game_->table().flags << ", tick "
         << scene_.tick().number;
    for (const auto& client : scene_.clients()) {
      const ClientStats stats = client->core().stats();
      text << '\n'
           << (client->crashed() ? "crashed" : to_string(client->core().status())) << " at "
           << client->confirmed().number << ", " << stats.late_inputs << " of " << stats.inputs
           << " late, " << client->spec().frame_rate << " fps, step "
           << client->spec().step_time.count();
    }
    return text.str();
  }

  void check() {
    check_messages();
    ASSERT_EQ(scene_.record().matches.size(), 1U);
    const MatchRecord& match = scene_.record().matches[0];
    std::map<std::uint32_t, std::size_t> place_of_command;
    const auto note_commands = [&](Tick, const TickMessages& messages) {
      for (const BackstepCommand& command : messages.commands) {
        if (command.seat == BACKSTEP_SERVER_SEAT) continue;
        const std::uint32_t number = deserialize<Probe::Command>(to_bytes(command.payload))->number;
        EXPECT_TRUE(place_of_command.emplace(number, place_of_command.size()).second)
            << "a command landed twice";
      }
    };
    EXPECT_EQ(run_offline(*game_, match, note_commands), match.hashes);

    for (std::size_t i = 0; i < ledgers_.size(); ++i) {
      SCOPED_TRACE("client " + std::to_string(i));
      const Ledger& ledger = ledgers_[i];
      std::vector<std::size_t> places;
      for (const std::uint32_t number : ledger.landed) {
        ASSERT_TRUE(place_of_command.contains(number))
            << "a receipt for a command that never landed";
        places.push_back(place_of_command[number]);
      }
      EXPECT_TRUE(std::ranges::is_sorted(places));
      check_client(*scene_.clients()[i], ledger, match);
    }
  }

  static void check_client(const SimulatedClient& client, const Ledger& ledger,
                           const MatchRecord& match) {
    EXPECT_TRUE(client.audit().silently_wrong.empty());
    const Error* const error = client.core().error();
    if (!ledger.expects_to_finish || (error && error->code == ErrorCode::room_full)) return;
    ASSERT_EQ(to_string(client.core().status()), "finished") << (error ? error->message : "");
    EXPECT_EQ(client.confirmed_hash(), match.hashes.back());
    EXPECT_TRUE(ledger.awaiting_receipt.empty());
    for (const auto& [event, open] : ledger.unsettled_events) EXPECT_EQ(open, 0);
  }

  Random random_;
  GameHandle game_;
  bool short_grace_;
  bool delays_spectators_;
  Scene scene_;
  std::deque<Ledger> ledgers_;
  std::uint32_t commands_ = 0;
  std::vector<Said> said_;
  /// A server that is replaced may lose the messages that it still had.
  std::size_t owed_from_ = 0;
};

TEST(Chaos, EveryoneConvergesAndEachCommandEventAndMessageCountsOnce) {
  for (const std::uint64_t seed : seeds(100)) {
    SCOPED_TRACE("seed " + std::to_string(seed));
    Chaos(seed).run();
  }
}

}  // namespace
}  // namespace backstep::testing
