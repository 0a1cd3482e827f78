#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include <backstep/client/transport.hpp>
#include <backstep/game_defaults.hpp>
#include <backstep/impairment.hpp>
#include <backstep/types.hpp>

namespace backstep {

/// A tick whose state the client has computed from sealed inputs, or loaded from a snapshot. The
/// bytes are valid during the call.
struct ConfirmedTick {
  Tick tick;
  std::uint64_t hash = 0;    ///< Of the state at this tick.
  std::uint64_t digest = 0;  ///< Of all the states up to it.
  bool agreed = true;        ///< False from a desync until the snapshot that repairs it.
  bool loaded = false;       ///< From a snapshot, so it need not follow the tick before.
  Bytes record;              ///< The tick's encoded inputs, unless loaded.
  Bytes snapshot;
  Bytes state;                       ///< Serialized.
  const void* flat_state = nullptr;  ///< Null unless the game has one.
};

/// How a client plays. The defaults suit most games.
struct PlayOptions {
  /// Fixes the input delay, in ticks, within the game's bounds. Otherwise it adapts to the link.
  std::optional<std::uint32_t> input_delay;

  /// How far past the last confirmed tick the client predicts before it waits; at most 2 s.
  Duration max_prediction = std::chrono::milliseconds{500};

  /// What one update may spend on resimulating. A machine too slow for its link predicts less far,
  /// which feels like more input delay, rather than falling ever further behind.
  Duration resimulation_budget = std::chrono::milliseconds{20};

  /// How long the server may take to answer at first, and to come back once it has gone. If a token
  /// lists several servers, each in turn has this long to answer, or the token's timeout if that is
  /// less.
  Duration connect_timeout = std::chrono::seconds{5};
  Duration reconnect_timeout = std::chrono::seconds{60};

  /// Up to 256 bytes that the game sees when this player joins: a name, a colour.
  Buffer profile;

  /// Called from within `update`. It must not call the client. Client<G> takes a typed one.
  std::function<void(const ConfirmedTick&)> on_confirmed;
};

/// A match without a server: the room runs inside the client's update, and no socket is opened.
/// Its clock stands still through any pause of over 250 ms between updates.
struct Offline {
  /// Computer players, played by the game's `bot`, in the seats after this machine's own. There are
  /// more if the game's `min_players` needs them. Each costs an instance, and a step on each tick.
  std::uint32_t bots = 0;

  std::optional<std::uint64_t> seed;  ///< Of the first match. Otherwise random.

  /// Goes on from this file, which holds what Session::saved_game() gave, with its match options.
  std::string saved_game;
};

enum class LogLevel : std::uint8_t { info, warning, error };

/// Takes one line of a log, without a line end. The text is valid during the call.
using Log = std::function<void(LogLevel, std::string_view)>;

struct ClientOptions {
  /// "host:port", "192.0.2.1:7777" or "[::1]:7777". If it is empty, the token says where to go.
  std::string server;

  /// Instead of `server`: the game's own way there, or no server at all.
  std::shared_ptr<Transport> transport;
  std::optional<Offline> offline;

  // Without a token, the client makes its own from the next six members, which only a server that
  // uses the development key accepts. A token carries all six itself.

  std::string room;           ///< Up to 64 bytes. Empty for the server's default room.
  std::string match_options;  ///< "key=value,...", if this client is the one to open the room.
  bool spectate = false;
  std::uint8_t seats = 1;          ///< How many people play at this machine: up to 4.
  std::optional<PlayerId> player;  ///< Keep it to regain the seat after a restart. Else random.
  std::uint64_t protocol_id = 0;

  /// The 2,048 bytes of a connect token from your backend.
  Buffer token;

  /// Where the game's `Data` lies.
  std::string data_folder = game_defaults::data_folder;

  /// Makes the network worse, in each direction, for trying a game out on one desk.
  Impairment impairment;

  /// Records each match that this client plays or watches: into this folder, or to this file if the
  /// name ends in ".replay". Nothing is overwritten: a name that is taken gets a number.
  std::string record_to;

  /// Plays this replay file, and connects to nothing. See Session::playback().
  std::string replay;

  /// Keeps the confirmed ticks of this much play, for Session::history(): at most ten minutes.
  Duration history{};

  /// Hears of each change of status, desync and repair, from within `update`. It must not call the
  /// client. Without it, the client writes nothing anywhere.
  Log log;

  PlayOptions play;
};

}  // namespace backstep
