#include "tests/support/scene/scene.hpp"

#include <algorithm>
#include <stdexcept>

#include "examples/synthetic/synthetic.hpp"

namespace backstep::testing {
namespace {

template <class T>
T must(Expected<T> expected) {
  if (!expected) throw std::runtime_error(expected.error().message);
  if constexpr (!std::is_void_v<T>) return *std::move(expected);
}

HostConfig with_game(HostConfig config) {
  if (!config.game) config.game = probe_game();
  return config;
}

}  // namespace

GameHandle probe_game(const std::function<void(BackstepGame&)>& edit) {
  BackstepGame table = game_table<Probe>();
  if (edit) edit(table);
  return must(LoadedGame::open(table));
}

GameHandle synthetic_game() { return must(LoadedGame::open(synthetic::game())); }

Scene::Scene(HostConfig config, std::uint64_t seed)
    : Simulator(with_game(std::move(config)), seed) {}

SimulatedClient& Scene::add(const Impairment& link, ClientSpec spec) {
  spec.options.impairment = link;
  return add_client(std::move(spec));
}

void Scene::open_for(std::uint8_t count) {
  MatchPlan plan{.rematch = true};
  for (std::uint8_t seat = 0; seat < count; ++seat)
    plan.roster.push_back({PlayerId{seat + 1U}, Seat{seat}, {seat}});
  must(host().open_room("default", std::move(plan), now()));
}

bool Scene::is_playing(const SimulatedClient& client) {
  const ClientCore& core = client.core();
  if (core.status() != ClientStatus::playing || client.confirmed() == Tick{0}) return false;
  const Timeline& timeline = core.follower()->predictor().match().timeline();
  const auto keeps_up = [&](Seat seat) {
    return timeline.inputs().occupied(seat) && !timeline.inputs().missing(seat);
  };
  const MatchRecord* const truth = record().find(core.match()->id, core.match()->epoch);
  const Tick due = truth->last_tick() - std::llround(core.stats().input_delay);
  const bool is_current = core.game().duration_of(due - client.confirmed()) < 500ms;
  return core.seats().empty() || (is_current && std::ranges::all_of(core.seats(), keeps_up));
}

bool Scene::await_play(Duration limit) {
  return run_until(
      [this] {
        return std::ranges::all_of(clients(), [this](const auto& client) {
          return client->crashed() || client->core().error() || is_playing(*client);
        });
      },
      limit);
}

Probe::State Scene::state() { return *deserialize<Probe::State>(match().state()); }

Checkpoint Scene::checkpoint() {
  return {.room = record().rooms.at(room().match()->setup().id),
          .snapshot = {match().snapshot().begin(), match().snapshot().end()}};
}

void Scene::order(const Probe::Command& command) { must(room().send_command(serialize(command))); }

bool Scene::agrees(const SimulatedClient& client) {
  const std::optional<MatchSetup>& setup = client.core().match();
  const MatchRecord* const truth = setup ? record().find(setup->id, setup->epoch) : nullptr;
  return truth != nullptr && client.audit().agreed > 0 && client.audit().silently_wrong.empty() &&
         truth->hash_at(client.confirmed()) == client.confirmed_hash();
}

Tick shown_tick(const SimulatedClient& client) {
  return client.core().follower()->predictor().head();
}

const Probe::State& shown_state(const SimulatedClient& client) {
  return *static_cast<const Probe::State*>(
      client.core().follower()->predictor().flat_state(shown_tick(client)));
}

Probe::State confirmed_state(const SimulatedClient& client) {
  return *deserialize<Probe::State>(client.core().follower()->predictor().match().state());
}

Expected<CommandId> send(SimulatedClient& client, const Probe::Command& command) {
  return client.core().send(Scene::seat_of(client), serialize(command));
}

std::vector<std::uint64_t> run_offline(
    const LoadedGame& game, const MatchRecord& match,
    const std::function<void(Tick, const TickMessages&)>& visit) {
  const BackstepGame& table = game.table();
  BackstepFailure failure{};
  const std::unique_ptr<void, void (*)(void*)> instance(
      table.create(nullptr, match.setup.options.c_str(), &failure), table.destroy);
  Timeline timeline(table);
  table.load(instance.get(), to_c(*timeline.load(match.first_snapshot)));

  Buffer state(table.state_capacity(instance.get()));
  const auto hash = [&] {
    return state_hash(Bytes(state).first(table.save(instance.get(), state.data())));
  };
  std::vector<std::uint64_t> hashes{hash()};
  for (const Buffer& record : match.records) {
    if (!timeline.open(record)) throw std::runtime_error("a sealed record does not decode");
    const SeatInputs& inputs = timeline.inputs();
    const TickMessages& messages = timeline.messages();
    if (visit) visit(timeline.tick(), messages);
    BackstepFrame frame{.tick = timeline.tick().number,
                        .seat_count = inputs.seat_count(),
                        .seat_flags = inputs.all_flags().data(),
                        .inputs = inputs.all_inputs().data(),
                        .leaves = messages.leaves.data(),
                        .leave_count = messages.leaves.size(),
                        .joins = messages.joins.data(),
                        .join_count = messages.joins.size(),
                        .commands = messages.commands.data(),
                        .command_count = messages.commands.size(),
                        .emit = [](BackstepFrame*, const BackstepEvent*) {},
                        .kick = [](BackstepFrame*, std::uint8_t) {},
                        .hold = [](BackstepFrame*, std::uint32_t) {},
                        .close_joins = [](BackstepFrame*) {},
                        .finish = [](BackstepFrame*, BackstepBytes) {}};
    table.step(instance.get(), &frame);
    hashes.push_back(hash());
  }
  return hashes;
}

}  // namespace backstep::testing
