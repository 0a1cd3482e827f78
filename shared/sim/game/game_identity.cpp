#include "sim/game/game_identity.hpp"

#include <backstep/math/fnv.hpp>

#include "base/byte_io.hpp"
#include "sim/state/schema.hpp"

namespace backstep {
namespace {

constexpr std::array<std::string_view, part_count> part_names{"state", "input", "command", "event",
                                                              "result"};

std::optional<std::string> describe_fields(Bytes ours, Bytes theirs) {
  const Expected<Schema> our_schema = Schema::decode(ours);
  const Expected<Schema> their_schema = Schema::decode(theirs);
  if (!our_schema || !their_schema) return "its description is damaged";
  return describe_mismatch(*our_schema, *their_schema);
}

}  // namespace

std::uint64_t fingerprint(const GameIdentity& game) {
  Fnv64 hash;
  hash.add(game.name)
      .add(game.version)
      .add(game.tick_rate)
      .add(game.max_players)
      .add(game.input_size);
  for (const Buffer& schema : game.schemas)
    hash.add(std::uint64_t{schema.size()}).add(text_of(schema));
  return hash.value();
}

std::optional<std::string> describe_mismatch(const GameIdentity& ours, std::string_view our_name,
                                             const GameIdentity& theirs,
                                             std::string_view their_name) {
  const auto contrast = [&](const std::string& what, const std::string& our_value,
                            const std::string& their_value) {
    return std::string(our_name) + " has " + what + " " + our_value + ", but " +
           std::string(their_name) + " has " + their_value;
  };
  if (ours.name != theirs.name) {
    return contrast("the game", "'" + ours.name + "'", "'" + theirs.name + "'");
  }
  const std::string advice = "; build both from the same source";
  using Number = std::pair<const char*, std::uint32_t GameIdentity::*>;
  for (const auto& [what, member] : {Number{"version", &GameIdentity::version},
                                     Number{"a tick rate of", &GameIdentity::tick_rate},
                                     Number{"a player limit of", &GameIdentity::max_players}}) {
    if (ours.*member == theirs.*member) continue;
    return ours.name + ": " +
           contrast(what, std::to_string(ours.*member), std::to_string(theirs.*member)) + advice;
  }
  for (std::size_t part = 0; part < part_count; ++part) {
    if (ours.schemas[part] == theirs.schemas[part]) continue;
    if (const auto difference = describe_fields(ours.schemas[part], theirs.schemas[part])) {
      return ours.name + ": the " + std::string(part_names[part]) + " differs between " +
             std::string(our_name) + " and " + std::string(their_name) + ": " + *difference +
             advice;
    }
  }
  if (ours.input_size == theirs.input_size) return std::nullopt;
  return ours.name + ": " +
         contrast("an input size of", std::to_string(ours.input_size),
                  std::to_string(theirs.input_size)) +
         advice;
}

}  // namespace backstep
