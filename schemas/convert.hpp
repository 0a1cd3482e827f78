#pragma once

#include <cstring>

#include <backstep/match_end.hpp>

#include "schemas/common_generated.h"
#include "sim/game/game_identity.hpp"
#include "sim/match/match_setup.hpp"
#include "sim/match/timeline.hpp"

// Between the tables that messages and files share, and the plain types that the logic uses.

namespace backstep::fb {

using Builder = flatbuffers::FlatBufferBuilder;

template <class Table>
Buffer finish(Builder& builder, flatbuffers::Offset<Table> root) {
  builder.Finish(root);
  return {builder.GetBufferPointer(), builder.GetBufferPointer() + builder.GetSize()};
}

/// The root of an untrusted buffer, which must be aligned to 8 bytes; null if it is malformed.
template <class Table>
const Table* verified(Bytes buffer) {
  flatbuffers::Verifier verifier(buffer.data(), buffer.size());
  if (!verifier.VerifyBuffer<Table>(nullptr)) return nullptr;
  return flatbuffers::GetRoot<Table>(buffer.data());
}

inline auto write_bytes(Builder& builder, Bytes bytes) {
  return builder.CreateVector(bytes.data(), bytes.size());
}

inline Bytes view(const flatbuffers::Vector<std::uint8_t>* bytes) {
  return bytes != nullptr ? Bytes{bytes->data(), bytes->size()} : Bytes{};
}

inline Buffer read_bytes(const flatbuffers::Vector<std::uint8_t>* bytes) {
  const Bytes viewed = view(bytes);
  return {viewed.begin(), viewed.end()};
}

inline auto write_identity(Builder& builder, const backstep::GameIdentity& game) {
  std::vector<flatbuffers::Offset<Blob>> schemas;
  schemas.reserve(game.schemas.size());
  for (const Buffer& schema : game.schemas) {
    schemas.push_back(CreateBlob(builder, write_bytes(builder, schema)));
  }
  const auto name = builder.CreateString(game.name);
  const auto list = builder.CreateVector(schemas);
  const auto build = builder.CreateString(game.build);
  return CreateGameIdentity(builder, name, game.version, game.tick_rate, game.max_players,
                            game.input_size, list, build);
}

/// From a verified buffer. The name and the build are for people, so they are cut to a sane length.
inline backstep::GameIdentity read_identity(const GameIdentity& stored) {
  constexpr std::size_t max_text_size = 128;
  backstep::GameIdentity game{.name = stored.name()->str().substr(0, max_text_size),
                              .version = stored.version(),
                              .tick_rate = stored.tick_rate(),
                              .max_players = stored.max_players(),
                              .input_size = stored.input_size(),
                              .build = stored.build()->str().substr(0, max_text_size)};
  for (flatbuffers::uoffset_t part = 0; part < part_count && part < stored.schemas()->size();
       ++part) {
    game.schemas[part] = read_bytes(stored.schemas()->Get(part)->bytes());
  }
  return game;
}

inline auto write_roster(Builder& builder, const std::vector<backstep::RosterEntry>& roster) {
  std::vector<flatbuffers::Offset<RosterEntry>> entries;
  entries.reserve(roster.size());
  for (const backstep::RosterEntry& entry : roster) {
    entries.push_back(CreateRosterEntry(builder, std::uint64_t(entry.player), entry.seat.index,
                                        write_bytes(builder, entry.trusted)));
  }
  return builder.CreateVector(entries);
}

/// From a verified buffer. Nothing if it is past a limit.
inline std::optional<std::vector<backstep::RosterEntry>> read_roster(
    const flatbuffers::Vector<flatbuffers::Offset<RosterEntry>>& stored) {
  if (stored.size() > BACKSTEP_MAX_PLAYERS) return std::nullopt;
  std::vector<backstep::RosterEntry> roster;
  for (const RosterEntry* entry : stored) {
    if (view(entry->trusted()).size() > BACKSTEP_MAX_PLAYER_DATA_SIZE) return std::nullopt;
    roster.push_back(
        {PlayerId{entry->player()}, Seat{entry->seat()}, read_bytes(entry->trusted())});
  }
  return roster;
}

inline auto write_end(Builder& builder, const backstep::MatchEnd& end) {
  return CreateMatchEnd(builder, end.tick.number, end.digest, std::uint8_t(end.reason),
                        write_bytes(builder, end.result));
}

/// From a verified buffer. Nothing if a number is out of bounds.
inline std::optional<backstep::MatchEnd> read_end(const MatchEnd& stored) {
  const Tick tick{stored.tick()};
  if (!is_plausible(tick) || stored.reason() > std::uint8_t(EndReason::stopped) ||
      view(stored.result()).size() > BACKSTEP_MAX_RESULT_SIZE) {
    return std::nullopt;
  }
  return backstep::MatchEnd{tick, stored.digest(), EndReason{stored.reason()},
                            read_bytes(stored.result())};
}

inline auto write_players(Builder& out, const std::vector<PlayerId>& players) {
  return out.CreateVector<std::uint64_t>(
      players.size(), [&](std::size_t index) { return std::uint64_t(players[index]); });
}

/// Copies 64-bit numbers out. The verifier checks the alignment of a vector's length, but not that
/// of wider elements.
template <class T>
std::vector<T> read_longs(const flatbuffers::Vector<std::uint64_t>* stored) {
  static_assert(sizeof(T) == sizeof(std::uint64_t));
  if (stored == nullptr || stored->size() == 0) return {};
  std::vector<T> values(stored->size());
  std::memcpy(values.data(), stored->Data(), values.size() * sizeof(T));
  return values;
}

}  // namespace backstep::fb
