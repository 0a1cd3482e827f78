#include "examples/duel/duel.hpp"

#include <map>

#include "tests/examples/bot_play.hpp"

namespace backstep {
namespace {

using namespace std::chrono_literals;
using duel::Character;
using duel::Duel;

Duel::Result result_of(const SimulatedClient& client) {
  return deserialize<Duel::Result>(client.core().end()->result).value();
}

/// Counts the stages of each event that a client is told of.
struct Listener {
  struct Heard {
    int fired = 0;
    int confirmed = 0;
    int cancelled = 0;
  };

  explicit Listener(SimulatedClient& client) {
    client.after_frame = [this, &client](const ClientCore& core) {
      for (const RawEvent& event : core.events()) {
        Heard& heard = events[{event.type, event.key}];
        heard.fired += event.stage == EventStage::fired;
        heard.confirmed += event.stage == EventStage::confirmed;
        heard.cancelled += event.stage == EventStage::cancelled;
        if (event.tick > client.confirmed()) ++predicted[event.type];
      }
    };
  }

  std::map<std::pair<std::uint32_t, std::uint64_t>, Heard> events;
  std::array<int, std::variant_size_v<Duel::Event>> predicted{};
};

TEST(Duel, BotsPlayBestOfThreeOnTheBadLinkThroughOutagesAndJoins) {
  for (std::uint64_t seed = 1; seed <= 10; ++seed) {
    SCOPED_TRACE(seed);
    Simulator simulator(host_of<Duel>("health=200"), seed);
    SimulatedClient& first = simulator.add_client(on_bad_link(1));
    SimulatedClient& second = simulator.add_client(on_bad_link(2));
    simulator.run_for(6s);
    first.cut_link(2s);
    simulator.add_client({.options = {.spectate = true, .impairment = links::bad}});
    simulator.run_for(4s);
    second.crash();
    const SimulatedClient& restarted = simulator.add_client(on_bad_link(2));

    ASSERT_TRUE(run_until_all(simulator, ClientStatus::finished));
    expect_all_at_servers_hash(simulator);
    EXPECT_GT(first.core().stats().rollbacks, 20U);
    const Duel::Result result = result_of(restarted);
    EXPECT_FALSE(result.forfeit);
    EXPECT_EQ(result.wins[result.winner.value().index], 2);
    EXPECT_LT(result.wins[1 - result.winner.value().index], 2);
  }
}

TEST(Duel, HitsSoundAtOnceButARoundIsCalledOnlyWhenItIsSure) {
  Simulator simulator(host_of<Duel>(""), 1);
  SimulatedClient& player = simulator.add_client(on_bad_link(1));
  simulator.add_client(on_bad_link(2));
  const Listener listener(player);
  ASSERT_TRUE(run_until_all(simulator, ClientStatus::finished));

  std::array<int, 2> confirmed{};
  std::array<int, 2> cancelled{};
  for (const auto& [name, heard] : listener.events) {
    EXPECT_EQ(heard.fired, heard.confirmed + heard.cancelled);
    confirmed[name.first] += heard.confirmed;
    cancelled[name.first] += heard.cancelled;
  }
  EXPECT_GT(confirmed[0], 20);
  EXPECT_GT(cancelled[0], 0);
  EXPECT_GT(listener.predicted[0], 0);
  const Duel::Result result = result_of(player);
  EXPECT_EQ(confirmed[1], result.wins[0] + result.wins[1]);
  EXPECT_EQ(cancelled[1], 0);
  EXPECT_EQ(listener.predicted[1], 0);
}

TEST(Duel, ARematchIsANewMatchOverTheSameConnections) {
  Simulator simulator(host_of<Duel>("health=20"), 1);
  SimulatedClient& first = simulator.add_client(on_bad_link(1));
  SimulatedClient& second = simulator.add_client(on_bad_link(2));
  for (std::size_t played = 1; played <= 3; ++played) {
    ASSERT_TRUE(run_until_all(simulator, ClientStatus::finished));
    ASSERT_EQ(simulator.record().matches.size(), played);
    expect_all_at_servers_hash(simulator);
    EXPECT_FALSE(result_of(first).forfeit);

    first.core().rematch();
    simulator.run_for(3s);
    EXPECT_EQ(first.core().status(), ClientStatus::finished);
    EXPECT_EQ(std::ranges::count(second.core().members(), true, &RoomMember::wants_rematch), 1);
    EXPECT_EQ(second.core().status(), ClientStatus::finished);
    second.core().rematch();
    ASSERT_TRUE(simulator.run_until([&] { return second.core().end() == nullptr; }, 10s));
  }
  EXPECT_EQ(first.core().stats().reconnects + second.core().stats().reconnects, 0U);
}

TEST(Duel, LoadingDoesNotWaitLongForAPlayerWhoHasCrashed) {
  Simulator simulator(host_of<Duel>(""), 1);
  const SimulatedClient& stayer = simulator.add_client({});
  SimulatedClient& lost = simulator.add_client({});
  lost.before_frame = [&](const ClientCore& core) {
    if (core.status() == ClientStatus::held) lost.crash();
  };
  lost.set_inputs(nullptr);
  ASSERT_TRUE(simulator.run_until([&] { return lost.crashed(); }, 30s));
  simulator.run_for(5s);
  EXPECT_EQ(stayer.core().status(), ClientStatus::playing);
}

TEST(Duel, OnlyTheRosterCanUnlockTheChampion) {
  Simulator simulator(host_of<Duel>(""), 1);
  const Buffer owner = serialize(duel::Account{.owns_champion = true});
  ASSERT_TRUE(simulator.host().open_room(
      "default", {.roster = {{PlayerId{1}, Seat{0}, owner}, {PlayerId{2}, Seat{1}, {}}}},
      simulator.now()));
  duel::Profile profile;
  profile.name.assign("Ana");
  for (const Buffer& claimed : {serialize(profile), owner}) {
    ClientSpec spec = on_bad_link(simulator.clients().size() + 1);
    spec.options.play.profile = claimed;
    simulator.add_client(spec).set_inputs(nullptr);
  }
  ASSERT_TRUE(run_until_all(simulator, ClientStatus::playing));
  for (const auto& client : simulator.clients()) {
    for (const Character wanted : {Character::champion, Character::kicker}) {
      ASSERT_TRUE(client->core().send(client->core().seats()[0],
                                      serialize(Duel::Command(duel::Pick{wanted}))));
    }
  }
  ASSERT_TRUE(run_until_all(simulator, ClientStatus::held));

  const auto state = confirmed_state<Duel>(*simulator.clients()[1]);
  EXPECT_EQ(state->players[0].character, Character::champion);
  EXPECT_EQ(state->players[0].profile.name, profile.name);
  EXPECT_EQ(state->players[1].character, Character::kicker);
}

TEST(Duel, ARoundWaitsForASlowLoaderButNotForEver) {
  Simulator simulator(host_of<Duel>(""), 1);
  const SimulatedClient& quick = simulator.add_client(on_bad_link(1));
  simulator.add_client(on_bad_link(2)).set_inputs(nullptr);
  ASSERT_TRUE(run_until_all(simulator, ClientStatus::held));
  simulator.run_for(20s);
  EXPECT_EQ(confirmed_state<Duel>(quick)->phase, duel::Phase::loading);
  ASSERT_TRUE(run_until_all(simulator, ClientStatus::playing, 11s));
  EXPECT_EQ(confirmed_state<Duel>(quick)->phase, duel::Phase::fight);
}

TEST(Duel, AnyBytesBecomeAnInputThatItCanTrust) {
  Buffer bytes{0x80, 0xfe, 0xff};
  game_table<Duel>().check_input(bytes.data());
  EXPECT_EQ(bytes, serialize(Duel::Input{.move = -1, .block = false, .strike = true}));
}

TEST(Duel, WhoeverLeavesLoses) {
  Simulator simulator(host_of<Duel>(""), 1);
  const SimulatedClient& stayer = simulator.add_client(on_bad_link(1));
  SimulatedClient& leaver = simulator.add_client();
  simulator.run_for(6s);
  leaver.leave();
  ASSERT_TRUE(simulator.run_until([&] { return stayer.core().end() != nullptr; }, 5s));
  EXPECT_TRUE(result_of(stayer).forfeit);
  EXPECT_EQ(result_of(stayer).winner, stayer.core().seats()[0]);
}

/// Two players whose match has reached the phase of the parameter, and stays in it. A spectator
/// hears the result.
class Forfeit : public ::testing::TestWithParam<duel::Phase> {
 protected:
  void SetUp() override {
    for (SimulatedClient* const player : {&first, &second}) player->set_inputs(nullptr);
    const auto has_reached_phase = [&] {
      return spectator.confirmed() > Tick{0} &&
             confirmed_state<Duel>(spectator)->phase == GetParam();
    };
    ASSERT_TRUE(simulator.run_until(has_reached_phase, 60s));
  }

  static HostConfig host() {
    HostConfig config = host_of<Duel>("seconds=3600");
    config.rooms.seat_grace = 10s;
    return config;
  }

  Duel::Result result() {
    if (!simulator.run_until([&] { return spectator.core().end() != nullptr; }, 60s)) {
      throw std::runtime_error("the match did not end");
    }
    EXPECT_EQ(spectator.core().end()->reason, EndReason::finished);
    EXPECT_TRUE(result_of(spectator).forfeit);
    return result_of(spectator);
  }

  Simulator simulator{host(), 1};
  SimulatedClient& first = simulator.add_client();
  SimulatedClient& second = simulator.add_client();
  SimulatedClient& spectator = simulator.add_client({.options = {.spectate = true}});
};

TEST_P(Forfeit, IsADrawIfBothLeaveAtOnce) {
  first.leave();
  second.leave();
  EXPECT_EQ(result().winner, std::nullopt);
}

TEST_P(Forfeit, IsADrawIfBothTimeOutInTurn) {
  first.crash();
  simulator.run_for(3s);
  second.crash();
  EXPECT_EQ(result().winner, std::nullopt);
}

TEST_P(Forfeit, IsWonByAPlayerWhoWasCutOffButComesBack) {
  const Seat seat = second.core().seats()[0];
  second.cut_link(6s);
  simulator.run_for(1s);
  first.leave();
  simulator.run_for(4s);
  EXPECT_EQ(spectator.core().end(), nullptr);
  EXPECT_EQ(result().winner, seat);
}

INSTANTIATE_TEST_SUITE_P(Duel, Forfeit,
                         ::testing::Values(duel::Phase::loading, duel::Phase::fight));

}  // namespace
}  // namespace backstep
