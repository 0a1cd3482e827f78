#pragma once

#include "server/runtime/settings.hpp"

namespace backstep {

/// What a backend asks of a server's rooms, through Server or over HTTP. Each call is as Server's
/// of the same name, and any thread may make it.
class RoomService {
 public:
  using Opened = std::function<void(Expected<OpenedRoom>)>;
  using Moved = Departures::Moved;

  /// The references must outlive it.
  RoomService(const ServerOptions& options, const Settings& settings, const BuildCatalog& builds,
              Supervisor& supervisor, Journal& journal)
      : options_(&options),
        settings_(&settings),
        builds_(&builds),
        supervisor_(&supervisor),
        journal_(&journal) {}

  /// The order that opens a room for a request, and the build to give it to. It checks all that can
  /// be without the game's code.
  [[nodiscard]] Expected<std::pair<BuildRef, order::Open>> plan(RoomRequest request) const;

  /// Returns without waiting for the game's data or the disk. It calls `done` once, on any thread,
  /// and perhaps before it returns; at the latest when the workers stop. `done` must not block.
  void create_room(RoomRequest request, const Opened& done);
  Expected<std::vector<RoomInfo>> rooms();
  [[nodiscard]] Expected<Buffer> make_token(TokenRequest request,
                                            std::optional<std::uint64_t> match) const;
  Expected<> send_command(const std::string& room, Buffer command);
  Expected<> send_message(const std::string& room, Buffer message, std::vector<PlayerId> to);
  Expected<> kick(const std::string& room, PlayerId player);
  Expected<> close_room(const std::string& room);
  /// Returns at once. It calls `done` as create_room() does.
  void move_room(const std::string& room, const std::string& to, const Moved& done);
  [[nodiscard]] Expected<std::vector<ServerInfo>> servers() const;

 private:
  Expected<> begin_opening(RoomRequest request, const Opened& done);
  /// Refuses a name that a room has on another server, as far as the store can say.
  [[nodiscard]] Expected<> check_name_in_fleet(const std::string& name) const;
  [[nodiscard]] Expected<std::vector<OpenedRoom::Invitation>> invite(const RoomRequest& request,
                                                                     RoomId room) const;
  /// Zero if a token for that name is to be good for any opening.
  [[nodiscard]] Expected<RoomId> opening_of(const std::string& name) const;
  [[nodiscard]] Expected<RoomId> opening_of(const std::string& name, MatchId match) const;
  /// What a token for the room lists: this server, and then a few others of its fleet.
  [[nodiscard]] std::vector<std::string> servers_for(RoomId room) const;
  [[nodiscard]] Expected<Buffer> issue(TokenRequest request, RoomId room,
                                       std::vector<std::string> servers) const;
  Expected<> act(const std::string& name, RoomAction action);
  /// The same, and then gives the disk a moment to store what has changed.
  Expected<> change_room(const std::string& name, RoomAction action);

  const ServerOptions* options_;
  const Settings* settings_;
  const BuildCatalog* builds_;
  Supervisor* supervisor_;
  Journal* journal_;
};

}  // namespace backstep
