// Snapshots and tick records, for a typed game and a C one; and the coding of inputs.

#include "ported/ported.h"
#include "protocol/input_window.hpp"
#include "sim/match/input_delta.hpp"
#include "sim/match/match.hpp"
#include "sim/match/tick_record.hpp"
#include "tests/fuzz/fuzz.hpp"
#include "tests/fuzz/sampler.hpp"
#include "tools/harness/scripted_match.hpp"

namespace backstep::fuzz {
namespace {

enum class Kind : std::uint8_t {
  game,      ///< Starts a match: of the C game if there is a body, and else of the typed one.
  snapshot,  ///< Restores it.
  saved,     ///< Starts a new match from it.
  record,    ///< Plays a tick.
  delta,     ///< Two inputs, side by side.
  window,    ///< A client's inputs.
  count
};

constexpr std::size_t window_input_size = 11;

const GameHandle& c_game() {
  static const GameHandle game = *LoadedGame::open(ported_game);
  return game;
}

/// A record that is accepted means the same once it has been encoded afresh.
Expected<> play(Match& match, Bytes record) {
  SeatInputs before = match.timeline().inputs();
  if (auto advanced = match.advance(record); !advanced) return advanced;
  const Timeline& timeline = match.timeline();
  SeatInputs expected = before;
  expect_next(expected, timeline.messages());
  Buffer storage;
  const Bytes again = write_record(expected, timeline.inputs(), timeline.messages(), storage);
  TickMessages messages;
  require(read_record(match.instance().game().table(), again, before, messages));
  require(before == timeline.inputs());
  return {};
}

/// Whatever a match has come to, it can be restored to it.
void check_snapshot(Match& match) {
  const std::uint64_t hash = match.hash();
  require(!is_plausible(match.tick()) ||
          (match.restore(copy_of(match.snapshot())) && match.hash() == hash));
}

void check_delta(Bytes pair) {
  const std::size_t size = std::min(pair.size() / 2, max_connection_input_size);
  Buffer storage(max_input_delta_bits(size) / 8 + 1);
  BitWriter out(storage);
  write_input_delta(out, pair.first(size), pair.last(size));
  BitReader in(out.finish());
  Buffer input = copy_of(pair.first(size));
  read_input_delta(in, input);
  require(in.finished() && std::ranges::equal(input, pair.last(size)));
}

void read_window(InputReceiver& receiver, Bytes window) {
  constexpr Tick latest{70'000};
  BitReader in(window);
  const auto fresh = receiver.read_window(in, latest);
  for (std::uint64_t mask = fresh ? fresh->mask : 0; mask != 0; mask &= mask - 1) {
    const Tick tick = fresh->first + std::countr_zero(mask);
    require(tick <= latest && receiver.input(tick).size() == window_input_size);
  }
}

Script match_seed(const GameHandle& game) {
  testing::ScriptedMatch match(game->table(), "", 3);
  Script script{step(Kind::game, Buffer(game == c_game() ? 1 : 0))};
  while (match.match().tick() < Tick{4}) script.push_back(step(Kind::record, match.step()));
  while (match.match().tick() < Tick{40}) match.step();
  script.push_back(step(Kind::snapshot, match.match().snapshot()));

  const Buffer command = sampler_command(Order::spawn, 1);
  const TickMessages messages{
      .leaves = {{.seat = 1}},
      .joins = {{.seat = 3, .id = 9, .trusted = to_c(command), .profile = to_c(command)}},
      .commands = {{.seat = 0, .payload = to_c(command)}}};
  SeatInputs inputs = match.match().timeline().inputs();
  expect_next(inputs, messages);
  Buffer storage;
  script.push_back(step(Kind::record, write_record(inputs, inputs, messages, storage)));
  script.push_back(step(Kind::record));
  return script;
}

Script input_seed() {
  Script script{step(Kind::delta, bytes_of("left stick, left stock,"))};
  InputSender sender(window_input_size, 64);
  sender.restart(Tick{69'990});
  for (Tick tick{69'990}; tick < Tick{69'996}; ++tick) {
    sender.add(tick, Buffer(window_input_size, std::uint8_t(tick.number / 2)));
    Buffer storage(max_unreliable_size);
    BitWriter out(storage);
    sender.advance_window();
    sender.write_window(out);
    script.push_back(step(Kind::window, out.finish()));
    sender.acknowledge(static_cast<std::uint16_t>(tick.number - 2));
  }
  return script;
}

}  // namespace

std::vector<Script> seeds() { return {match_seed(sampler()), match_seed(c_game()), input_seed()}; }

void run(const Script& script) {
  std::optional<Match> match;
  bool sound = false;
  InputReceiver receiver(window_input_size);
  for (const Step& step : script) {
    const Kind kind = step.as<Kind>();
    if (kind == Kind::game) {
      match.reset();  // The C game has one instance.
      match.emplace(*Match::create(step.body.empty() ? sampler() : c_game(), {}, ""));
      sound = bool(match->start({}));
    }
    if (kind == Kind::snapshot && match) sound = bool(match->restore(step.body));
    if (kind == Kind::saved && match) sound = bool(match->start_from(step.body));
    if (kind == Kind::record && sound) sound = bool(play(*match, step.body));
    if (kind == Kind::delta) check_delta(step.body);
    if (kind == Kind::window) read_window(receiver, step.body);
  }
  if (sound) check_snapshot(*match);
}

}  // namespace backstep::fuzz
