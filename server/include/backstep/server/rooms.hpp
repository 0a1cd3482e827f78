#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include <backstep/match_end.hpp>
#include <backstep/server/tokens.hpp>
#include <backstep/types.hpp>

// What a backend and a server say to each other about rooms. A match's id is random, and is written
// as 16 hex digits in logs, JSON and file names.

namespace backstep {

/// A room to open ahead of its players.
struct RoomRequest {
  struct Place {
    PlayerId player{};
    Seat seat;
    /// Up to 256 bytes that the game sees and no client can forge: a rank, a team.
    Buffer trusted;
  };

  std::string name;     ///< From 1 to 64 bytes of UTF-8.
  std::string options;  ///< If empty, the server's.
  /// If there is one, only its players get seats, and the clock waits for all of them.
  std::vector<Place> roster;
  std::optional<std::uint64_t> seed;  ///< Otherwise random.
  /// From Session::saved_game(), or any replay of an unfinished match. If there is one, the match
  /// begins with its tick, state and options, and `options` must be empty.
  Buffer saved_game;
  std::chrono::seconds token_lifetime = default_token_lifetime;
  /// Lets the players start further matches, each with an id and a result of its own.
  bool rematch = false;
  /// Which of the server's builds plays it. If they are all of one game, the default is the newest.
  std::string build;
};

struct OpenedRoom {
  struct Invitation {
    PlayerId player{};
    Buffer token;  ///< For this player's eyes only.
  };

  std::uint64_t match = 0;              ///< The room's first.
  std::vector<Invitation> invitations;  ///< One for each player on the roster.
};

struct RoomInfo {
  enum class Phase : std::uint8_t { loading, waiting, playing, ended };

  struct Player {
    PlayerId player{};
    Seat seat;
    bool connected = false;
  };

  std::string name;
  Phase phase = Phase::loading;
  std::uint64_t match = 0;  ///< The newest; 0 while loading.
  Tick tick;
  std::vector<Player> players;
  std::size_t spectators = 0;
  std::string build;
};

/// One server of a fleet.
struct ServerInfo {
  std::vector<std::string> addresses;  ///< Where clients reach it.
  std::size_t rooms = 0;
  bool is_open = false;  ///< Whether it would take another room.
};

struct MatchResult {
  struct Player {
    PlayerId player{};
    Seat seat;
    Tick joined;
  };

  std::uint64_t match = 0;
  std::string room;
  MatchEnd end;
  std::uint64_t hash = 0;       ///< Of the last state.
  std::vector<Player> players;  ///< Everyone who played, up to 4,096.
  std::string failure;          ///< What went wrong, if the game failed or the match was set aside.
  std::string replay_url;       ///< Where its replay is uploaded to, if anywhere.
};

/// Some of a server's results, in the order in which their matches ended.
struct ResultPage {
  std::vector<MatchResult> results;  ///< Empty if there are no more for now.
  std::string next;                  ///< The cursor for those that follow.
};

}  // namespace backstep
