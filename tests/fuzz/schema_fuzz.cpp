// Schemas as files and peers carry them, and the diffs and walks of any two states under them.

#include "ported/ported.h"
#include "sim/state/diff.hpp"
#include "sim/state/state_visitor.hpp"
#include "tests/fuzz/fuzz.hpp"
#include "tests/fuzz/sampler.hpp"
#include "tests/support/sample_world.hpp"
#include "tools/harness/scripted_match.hpp"

namespace backstep::fuzz {
namespace {

/// Each is compared with the one of its kind before it.
enum class Kind : std::uint8_t { schema, state, count };

bool is_printable(std::string_view text) {
  return std::ranges::all_of(text, [](char c) { return c >= ' ' && c <= '~'; });
}

/// Checks that each byte is visited once, in order, and that one of them has a path.
struct Tiling final : StateVisitor {
  std::size_t size = 0;
  std::size_t probed = 0;

  void header(const Place& place, std::size_t offset, Bytes bytes) override {
    if (add(offset, bytes)) require(!place.header_path().empty());
  }
  void leaf(const Place& place, std::size_t offset, Bytes bytes) override {
    if (!add(offset, bytes)) return;
    const bool described = place.type->kind != BACKSTEP_KIND_BYTES;
    require(!(described ? place.path() : place.bytes_path(probed, probed)).empty());
  }
  /// Whether these bytes hold the probed one.
  bool add(std::size_t offset, Bytes bytes) {
    require(offset == std::exchange(size, size + bytes.size()));
    return offset <= probed && probed < size;
  }
};

void compare(const Schema& before, const Schema& schema) {
  const Expected<Schema> again = Schema::decode(schema.encode());
  require(again && again->encode() == schema.encode());
  const std::optional<std::string> mismatch = describe_mismatch(before, schema);
  require(mismatch ? is_printable(*mismatch) && before != schema : before == schema);
}

void compare(const Schema& schema, Bytes before, Bytes state) {
  const StateDiff diff = diff_states(schema, before, state, 4);
  require((diff.total == 0) == std::ranges::equal(before, state));
  for (const FieldDiff& field : diff.fields) require(is_printable(field.path + field.a + field.b));

  Tiling tiling;
  tiling.probed = state.size() / 2;
  visit_state(schema, state, tiling);
  require(tiling.size == state.size());
}

}  // namespace

std::vector<Script> seeds() {
  const auto schema = [](const GameHandle& game, Part part) {
    return step(Kind::schema, game->identity().schema(part));
  };
  sample::World world = sample::make_world(3);
  const Step before = step(Kind::state, serialize(world));
  world.players[1].name.assign("\x1b[2J");
  world.waves.push_back(1);

  testing::ScriptedMatch floats(ported_game, "", 2);
  const Step start = step(Kind::state, floats.match().state());
  for (int tick = 0; tick < 20; ++tick) floats.step();
  return {{schema(sampler(), Part::state), before, step(Kind::state, serialize(world))},
          {schema(floats.game(), Part::state), start, step(Kind::state, floats.match().state())},
          {schema(sampler(), Part::input), schema(sampler(), Part::command),
           schema(sampler(), Part::command), step(Kind::state, sampler_command(Order::nap, 1)),
           step(Kind::state, sampler_command(Order::kick, 2))}};
}

void run(const Script& script) {
  Schema schema;
  Bytes state;
  for (const Step& step : script) {
    if (step.as<Kind>() == Kind::state) {
      compare(schema, state, step.body);
      state = step.body;
    } else if (Expected<Schema> decoded = Schema::decode(step.body)) {
      compare(schema, *decoded);
      schema = *std::move(decoded);
    }
  }
}

}  // namespace backstep::fuzz
