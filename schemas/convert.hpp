#pragma once

#include "schemas/game_generated.h"
#include "sim/game_identity.hpp"

// Between the tables that messages and files share, and the plain types that the logic uses.

namespace backstep::fb {

using Builder = flatbuffers::FlatBufferBuilder;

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

}  // namespace backstep::fb
