#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include <backstep/error.hpp>
#include <backstep/game.h>
#include <backstep/server/options.hpp>
#include <backstep/server/rooms.hpp>
#include <backstep/server/tokens.hpp>

namespace backstep {

class ServerCore;

/// A server at one moment.
struct ServerStatus {
  bool draining = false;
  std::size_t rooms = 0;
  std::size_t rooms_in_play = 0;  ///< Those with a player connected to a match under way.
  std::size_t connections = 0;
  std::string storage_problem;       ///< Why no room can open for want of a disk; empty if one can.
  std::size_t unposted_results = 0;  ///< Those that `result_url` has yet to acknowledge.
  std::size_t pending_uploads = 0;   ///< The files that `upload_url` has yet to take.
  std::size_t waiting_results = 0;   ///< Those that the fleet's `store` has yet to take.
  bool awaits_store = false;         ///< It has a `store`, and has never reached it.
};

/// A dedicated server for one game, on threads of its own. Unlike `backstep-server`, it runs the
/// game in this process, which a crash in the game therefore ends.
///
///     auto server = Server::start(game_table<Pong>(), {.listen = "[::1]:7777"});
///     if (!server) return complain(server.error().message);
///     auto room = server->create_room({.name = "final", .roster = {{alice, {0}}, {bob, {1}}}});
///
/// Any thread may call it, except from within the game's own code. A call that needs a worker fails
/// with `timed_out` if that is stuck for two seconds, and then has no effect. The server
/// handles no signal but a SIGBUS in its own journal, which some file systems raise when they are
/// full.
class Server {
 public:
  /// Locks the data folder, binds the port, resumes the matches that were left unfinished, and
  /// begins to serve. What `game` points to must outlive the server.
  static Expected<Server> start(const BackstepGame& game, ServerOptions options);

  Server(Server&&) noexcept;
  Server& operator=(Server&&) noexcept;
  /// Stops without draining.
  ~Server();

  /// The addresses that were bound, with their real ports. The second is empty without HTTP.
  [[nodiscard]] std::string address() const;
  [[nodiscard]] std::string http_address() const;

  /// Returns once the room is on the disk, with its first state. Its match then gets exactly one
  /// result, whatever becomes of the server. After an error, there is no room.
  Expected<OpenedRoom> create_room(RoomRequest request);
  /// In order of their names.
  [[nodiscard]] Expected<std::vector<RoomInfo>> rooms() const;
  /// A token for this server: the request's servers and protocol id are filled in. If its room is
  /// one that create_room() opened, it is good for that opening alone. With `match`, it is for the
  /// opening that has or had that match, even if the room has closed; `not_found` if none did.
  [[nodiscard]] Expected<Buffer> make_token(TokenRequest request,
                                            std::optional<std::uint64_t> match = {}) const;
  /// Lands on the next tick. For a typed game, pass `serialize(command)`.
  Expected<> send_command(const std::string& room, Buffer command);
  /// Sends up to 4,096 bytes to those of a room's clients who are named, or else to all. They are
  /// no part of the match.
  Expected<> send_message(const std::string& room, Buffer message, std::vector<PlayerId> to = {});
  /// Removes a player, who cannot return to this match.
  Expected<> kick(const std::string& room, PlayerId player);
  /// Ends the room's match for good, as `stopped`, and closes the room.
  Expected<> close_room(const std::string& room);
  /// Hands a room's match to another server of the fleet: the one with the address `to`, or else
  /// the emptiest. It returns that server's address once the match is there. After an error, the
  /// match goes on: where it was, or after `io` perhaps on the other server.
  Expected<std::string> move_room(const std::string& room, const std::string& to = "");
  /// Those of the fleet, with this one first.
  [[nodiscard]] Expected<std::vector<ServerInfo>> servers() const;
  /// The result of a match that has ended, in this run or an earlier one; else `not_found`.
  [[nodiscard]] Expected<MatchResult> result(std::uint64_t match) const;
  /// The results that follow a cursor, which is empty for the first or else a page's `next`.
  /// Passing a cursor acknowledges the results before it.
  Expected<ResultPage> results(std::string_view after = {});

  /// An error if a worker does not answer, which makes this the health check.
  [[nodiscard]] Expected<ServerStatus> status() const;
  /// In Prometheus's text format.
  [[nodiscard]] Expected<std::string> metrics() const;

  /// Takes no new player or match, moves its rooms to any fleet's other servers, and waits while
  /// anyone plays: for the drain time at most, or until `hurry` says true. Then it leaves
  /// unfinished matches for the next start to resume, writes everything out, waits likewise for the
  /// backend to get the last results, and releases the port and the folder.
  void stop(const std::function<bool()>& hurry = {});

 private:
  explicit Server(std::unique_ptr<ServerCore> core);

  std::unique_ptr<ServerCore> core_;
};

}  // namespace backstep
