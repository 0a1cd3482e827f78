#pragma once

#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "room/host/checkpoint.hpp"
#include "room/host/room_action.hpp"
#include "text/values.hpp"

// The values in a fleet's store. Each decode() gives nothing for one that is absent or damaged.

namespace backstep {

/// One run of a server. It is random, so a server that starts again is another.
enum class ServerId : std::uint64_t {};

/// The id of a server, a room or a match, as the store has it.
std::string id_text(auto id) { return hash_text(std::uint64_t(id)); }

template <class Id>
std::optional<Id> parse_id(std::string_view text) {
  const std::optional<std::uint64_t> number = parse_number(text, 16);
  return number ? std::optional(Id{*number}) : std::nullopt;
}

/// What a server says of itself in its lease.
struct ServerListing {
  ServerAddresses addresses;
  std::vector<std::uint64_t> builds;  ///< The fingerprints of its games.
  std::uint32_t rooms = 0;
  bool is_open = false;  ///< Whether it would take another room.

  [[nodiscard]] bool takes(std::uint64_t build) const;
  static std::optional<ServerListing> decode(const std::string& bytes);
};

/// Who may write a match's ticks and its result. Each write is on condition that this is unchanged.
struct MatchOwner {
  ServerId server{};
  std::uint32_t term = 0;
  /// Drawn anew after any doubt, so that a write which was given up on can never land later.
  std::uint64_t session = 0;

  static std::optional<MatchOwner> decode(const std::string& bytes);
};

/// What a server must know to decide whether it can take a room.
struct StoredRoom {
  RoomRecord record;
  std::uint64_t build = 0;  ///< The fingerprint of its game.
  std::size_t memory = 0;

  [[nodiscard]] MatchId match() const { return record.setup.id; }
  static std::optional<StoredRoom> decode(const std::string& bytes);
};

/// What a room that has stopped for a move passes on, besides its checkpoint.
struct Baton {
  std::optional<Duration> next_tick_in;
  WaitingCommands commands;
};

namespace letter {

/// Asks a server to get ready for a room. It answers once the room stands by.
struct Offer {
  MatchId match{};
};

/// Takes an Offer back.
struct Withdrawal {
  MatchId match{};
};

/// The store now has the match as that server's. It answers once it has the match.
struct Handover {
  MatchId match{};
  Tick last_tick;
  Baton baton;
};

/// A backend's request, for the server that has the room.
struct Action {
  MatchId match{};
  RoomAction action;
};

/// Likewise.
struct Move {
  MatchId match{};
  std::optional<Address> to;
};

struct Answer {
  std::optional<Error> error;
  bool has_gap = false;             ///< After a Handover: the replay lacks some ticks.
  std::optional<Address> moved_to;  ///< After a Move.
};

}  // namespace letter

/// From one server to another.
struct Letter {
  using Body = std::variant<letter::Offer, letter::Withdrawal, letter::Handover, letter::Action,
                            letter::Move, letter::Answer>;

  ServerId from{};
  std::uint64_t number = 0;  ///< Of a request, which its answer repeats.
  Body body;

  static std::optional<Letter> decode(const std::string& bytes);
};

std::string encode(const ServerListing& listing);
std::string encode(const MatchOwner& owner);
std::string encode(const StoredRoom& room);
std::string encode(const Letter& letter);

}  // namespace backstep
