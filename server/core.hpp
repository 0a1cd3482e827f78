#pragma once

#include <deque>
#include <memory>
#include <mutex>
#include <vector>

#include <backstep/server.hpp>

#include "server/recovery.hpp"
#include "server/settings.hpp"
#include "server/worker.hpp"

namespace backstep {

class Agones;
class HttpApi;

/// All of a running server. Each member is built after, and stopped before, those that it uses.
class ServerCore {
 public:
  static Expected<std::unique_ptr<ServerCore>> start(const BackstepGame& table,
                                                     ServerOptions options);
  ServerCore(GameHandle game, ServerOptions options, Settings settings, DataFolder folder);
  ~ServerCore();

  [[nodiscard]] const Settings& settings() const { return settings_; }
  [[nodiscard]] const DataFolder& folder() const { return folder_; }

  // As in Server. These are in core_backend.cpp.
  Expected<OpenedRoom> create_room(RoomRequest request);
  Expected<std::vector<RoomInfo>> rooms();
  [[nodiscard]] Expected<Buffer> make_token(TokenRequest request) const;
  Expected<> send_command(const std::string& room, Buffer command);
  Expected<> kick(const std::string& room, PlayerId player);
  Expected<> close_room(const std::string& room);

  Expected<ServerStatus> status();
  Expected<std::string> metrics();
  void stop(const std::function<bool()>& hurry);

 private:
  Expected<> open(std::vector<Port> ports);
  void add_worker(Port port);
  Expected<> open_saved_game();
  void resume(RecoveredRoom room);
  void drain(const std::function<bool()>& hurry);
  Expected<std::vector<WorkerMeasures>> measure();
  Worker& owner_of(const std::string& room);
  Expected<> with_room(const std::string& name, std::function<Expected<>(Room&)> action);
  [[nodiscard]] Expected<std::vector<OpenedRoom::Invitation>> invite(
      const RoomRequest& request) const;

  GameHandle game_;
  ServerOptions options_;
  Settings settings_;
  DataFolder folder_;
  EventLog log_;
  DesyncDesk desyncs_;
  std::optional<Journal> journal_;
  JobThread loader_;
  std::deque<JobThread> compressors_;  ///< One for each worker.
  std::vector<std::unique_ptr<Worker>> workers_;
  std::unique_ptr<HttpApi> http_;
  std::unique_ptr<Agones> agones_;

  std::atomic<bool> draining_ = false;
  std::mutex stop_mutex_;
  bool running_ = false;
};

}  // namespace backstep
