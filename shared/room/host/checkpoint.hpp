#pragma once

#include <deque>
#include <optional>
#include <string>
#include <vector>

#include <backstep/match_end.hpp>

#include "sim/game/game_call.hpp"
#include "sim/match/match_setup.hpp"
#include "transport/handshake/ticket.hpp"

namespace backstep {

/// Someone who has played in a match.
struct Participant {
  /// A match lists no more than this many.
  static constexpr std::size_t max_count = 4096;

  PlayerId player{};
  Seat seat;
  Tick joined;
};

/// Adds a participant, unless that player is listed for that seat already, or the list is full.
void enlist(std::vector<Participant>& participants, const Participant& participant);

/// All that a room knows besides its match's states and ticks. It is small, and seldom changes.
struct RoomRecord {
  /// Seats that a player owns, whether or not the match has seated them yet.
  struct Claim {
    PlayerId player{};
    std::vector<Seat> seats;
    std::uint64_t login = 0;
  };

  /// What was left, when the record was made, of the timeout of the hold that `tick` asked for.
  struct Hold {
    Tick tick;
    Duration left{};
  };

  std::string name;
  RoomId id{};
  bool by_backend = false;
  bool rematch = false;
  MatchSetup setup;
  std::vector<Claim> claims;
  std::uint64_t last_login = 0;
  std::vector<PlayerId> bans;
  std::vector<Participant> participants;
  std::optional<Hold> hold;
  std::string build;  ///< As in its MatchPlan.
};

/// The server's own commands that were waiting once `tick` had been sealed, oldest first.
struct WaitingCommands {
  Tick tick;
  std::deque<Buffer> payloads;
};

/// All that it takes for a room to go on in another worker, or another run of a server. The phase
/// follows from it.
struct Checkpoint {
  struct SealedInputs {
    Buffer record;
    std::uint32_t digest = 0;  ///< The low half.
  };

  RoomRecord room;
  /// The ticks lead from the snapshot to the last that was sealed. The room plays them again, so
  /// they should include the last, whose step says whether the match is held or finished, and all
  /// that delayed spectators have yet to see.
  Buffer snapshot;
  std::vector<SealedInputs> ticks;
  /// Whether the snapshot is the match's first, which spectators may see whatever their delay.
  bool from_start = false;
  /// What the game was doing when the room's last worker was lost. The room does it again, so a
  /// tick that was being played is sealed with the same inputs.
  std::optional<FatalCall> retry;
  WaitingCommands commands;
  std::optional<EndReason> ending;  ///< If the match is over, and only lacks its result.
  /// Folders that may have the match's data, if the game's own has been edited since.
  std::vector<std::string> data_copies;
  /// The match is still being played on another server. The room only gets ready to take it over.
  bool is_provisional = false;
  /// If that server has just stopped a running clock: how soon the next tick was due.
  std::optional<Duration> next_tick_in;

  /// Of the snapshot.
  [[nodiscard]] Tick first_tick() const;
  [[nodiscard]] Tick last_tick() const { return first_tick() + std::ssize(ticks); }
};

}  // namespace backstep
