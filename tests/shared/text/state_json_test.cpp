#include "text/state_json.hpp"

#include <gtest/gtest.h>

#include <backstep/serialize.hpp>

namespace backstep {
namespace {

template <class T>
std::string json_of(const T& state, const std::vector<PlayerId>& players = {}) {
  return *state_json(*Schema::from(type_of<T>()), serialize(state), players);
}

TEST(StateJson, ShowsWhatJsonHasNoValueForAsStrings) {
  const BackstepType name = BACKSTEP_STRING(1, 4);
  const BackstepField fields[]{BACKSTEP_FIELD("speed", &backstep_float),
                               BACKSTEP_FIELD("name", &name)};
  const BackstepType type = BACKSTEP_STRUCT(fields);
  const Buffer state{0, 0, 0x80, 0xff, 2, 'a', 0xff, 0x01, 0xab};
  EXPECT_EQ(*state_json(*Schema::from(&type), state), R"({
  "speed": "-inf",
  "name": {"bytes": "61ff"},
  "bytes[7..8]": "01ab"
})");
}

TEST(StateJson, RefusesAStateThatIsCutShort) {
  struct State {
    std::optional<std::int16_t> score;
    BACKSTEP_FIELDS(score);
  };
  const Schema schema = *Schema::from(type_of<State>());
  const Buffer state = serialize(State{7});
  EXPECT_TRUE(state_json(schema, state));
  for (std::size_t size = 0; size < state.size(); ++size) {
    EXPECT_FALSE(state_json(schema, Bytes(state).first(size))) << size;
  }
}

TEST(StateJson, QuotesEveryPlayerId) {
  struct State {
    std::array<PlayerId, 2> team{PlayerId{0}, PlayerId{UINT64_MAX}};
    std::optional<PlayerId> captain = PlayerId{5};
    std::uint64_t score = 5;
    BACKSTEP_FIELDS(team, captain, score);
  };
  EXPECT_EQ(json_of(State{}), R"({
  "team": [
    "0",
    "18446744073709551615"
  ],
  "captain": "5",
  "score": 5
})");
  EXPECT_EQ(*state_json(*Schema::from(&backstep_player_id), serialize(std::uint64_t{5})),
            "{\n  \"value\": \"5\"\n}");
}

TEST(StateJson, QuotesAPlainIntegerOnlyIfItIsAnIdThatADoubleWouldRound) {
  struct Result {
    std::uint64_t winner = 9007199254740993;
    std::int64_t loser = 9007199254740995;
    std::uint64_t seed = 9007199254740997;
    std::uint64_t score = 5;
    BACKSTEP_FIELDS(winner, loser, seed, score);
  };
  EXPECT_EQ(
      json_of(Result{}, {PlayerId{5}, PlayerId{9007199254740993}, PlayerId{9007199254740995}}),
      R"({
  "winner": "9007199254740993",
  "loser": "9007199254740995",
  "seed": 9007199254740997,
  "score": 5
})");
}

}  // namespace
}  // namespace backstep
