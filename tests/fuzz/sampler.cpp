#include "tests/fuzz/sampler.hpp"

#include <stdexcept>

#include <backstep/game.hpp>

#include "tests/support/sample_world.hpp"

namespace backstep::fuzz {
namespace {

struct Sampler {
  static constexpr GameInfo info{.name = "sampler", .tick_rate = 20, .max_players = 4};

  struct Input {
    std::int8_t move = 0;
    Press fire;
    Delta<std::int16_t> look;
    std::array<std::uint8_t, 7> sticks{};
    BACKSTEP_FIELDS(move, fire, look, sticks);
  };
  struct Command {
    Order order = Order::spawn;
    std::uint8_t number = 0;
    InlineString<8> remark;
    BACKSTEP_FIELDS(order, number, remark);
  };
  struct Event {
    Seat seat;
    BACKSTEP_FIELDS(seat);
  };
  struct Result {
    std::uint8_t number = 0;
    BACKSTEP_FIELDS(number);
  };
  using State = sample::World;

  static void start(State& world, const Setup& setup) { world.random = Random(setup.seed()); }

  static void obey(State& world, Frame<Sampler>& frame, const Command& command) {
    switch (command.order) {
      case Order::spawn:
        world.units.insert({.order = std::uint16_t{command.number}});
        return;
      case Order::nap:
        return frame.hold(std::chrono::milliseconds{command.number});
      case Order::kick:
        return frame.kick(Seat{command.number});
      case Order::close_joins:
        return frame.close_joins();
      case Order::finish:
        return frame.finish({command.number});
      case Order::fail:
        throw std::runtime_error("as ordered");
    }
  }

  static void step(State& world, Frame<Sampler>& frame) {
    for (const Leave& leave : frame.leaves()) world.players[leave.seat.index].respawn.reset();
    for (const Player& player : frame.joins()) {
      world.players[player.seat.index].respawn = frame.tick();
      for (const std::uint8_t byte : player.profile) world.marks[0] = static_cast<char>(byte);
      for (const std::uint8_t byte : player.trusted) world.marks[1] = static_cast<char>(byte);
    }
    for (const auto& [seat, command] : frame.commands()) obey(world, frame, command);
    for (const Seat seat : frame.seats()) {
      const Input input = frame.input(seat);
      world.players[seat.index].position += Vec2{input.move, input.look.amount};
      if (!input.fire) continue;
      frame.emit(seat.index, Event{seat});
      world.units.erase(world.units.handle_at(world.random.below(8)));
    }
    for (sample::Unit& unit : world.units) {
      if (!world.units.contains(unit.enemy)) unit.enemy = world.units.handle_of(unit);
    }
  }
};

}  // namespace

const GameHandle& sampler() {
  static const GameHandle game = *LoadedGame::open(game_table<Sampler>());
  return game;
}

Buffer sampler_command(Order order, std::uint8_t number) {
  return serialize(Sampler::Command{order, number});
}

}  // namespace backstep::fuzz
