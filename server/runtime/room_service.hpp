#pragma once

#include "server/runtime/settings.hpp"
#include "server/runtime/worker_pool.hpp"

namespace backstep {

/// What a backend asks of a server's rooms, through Server or over HTTP. Each call is as Server's
/// of the same name, and any thread may make it.
class RoomService {
 public:
  /// All but `game` must outlive it.
  RoomService(GameHandle game, const ServerOptions& options, const Settings& settings,
              WorkerPool& workers)
      : game_(std::move(game)), options_(&options), settings_(&settings), workers_(&workers) {}

  Expected<OpenedRoom> create_room(RoomRequest request);
  /// The same, but it calls `done` once with the answer, on any thread, and perhaps before it
  /// returns. `done` must not block. Every call has been answered once the workers have stopped.
  void create_room(RoomRequest request, std::function<void(Expected<OpenedRoom>)> done) {
    done(create_room(std::move(request)));
  }
  Expected<std::vector<RoomInfo>> rooms();
  [[nodiscard]] Expected<Buffer> make_token(TokenRequest request) const;
  Expected<> send_command(const std::string& room, Buffer command);
  Expected<> kick(const std::string& room, PlayerId player);
  Expected<> close_room(const std::string& room);

 private:
  Expected<> with_room(const std::string& name, std::function<Expected<>(Room&)> action);
  [[nodiscard]] Expected<std::vector<OpenedRoom::Invitation>> invite(
      const RoomRequest& request) const;

  GameHandle game_;
  const ServerOptions* options_;
  const Settings* settings_;
  WorkerPool* workers_;
};

}  // namespace backstep
