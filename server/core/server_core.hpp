#pragma once

#include <memory>
#include <mutex>

#include "server/fleet/agones.hpp"
#include "server/http/http_api.hpp"
#include "server/http/result_poster.hpp"
#include "server/storage/journal/journal_thread.hpp"

namespace backstep {

/// Starts a server's parts and stops them. Each is built after, and stopped before, those it uses.
class ServerCore {
 public:
  static Expected<std::unique_ptr<ServerCore>> start(const BackstepGame& table,
                                                     ServerOptions options);
  ServerCore(GameHandle game, ServerOptions options, Settings settings, DataFolder folder,
             Descriptor lock);
  ~ServerCore();

  [[nodiscard]] const Settings& settings() const { return settings_; }
  RoomService& rooms() { return *rooms_; }
  ResultStore& results() { return journal_->store().results(); }

  // As Server's.
  Expected<ServerStatus> status();
  Expected<std::string> metrics();
  void stop(const std::function<bool()>& hurry);

 private:
  Expected<> open(std::vector<BatchSocket> sockets);
  Expected<std::vector<Checkpoint>> open_storage();
  Expected<> bind_http();
  void add_worker(BatchSocket socket);
  Expected<> open_saved_game();
  void resume(Checkpoint checkpoint);
  void drain(const std::function<bool()>& hurry);
  void await_delivery(const std::function<bool()>& hurry);

  GameHandle game_;
  ServerOptions options_;
  Settings settings_;
  DataFolder folder_;
  Descriptor lock_;
  EventLog log_;
  DesyncReportWriter desyncs_;
  std::unique_ptr<Journal> journal_;
  std::optional<ResultPoster> poster_;
  std::optional<JournalThread> journal_thread_;
  std::shared_ptr<MemoryBudget> memory_;
  WorkerPool workers_;
  std::optional<RoomService> rooms_;
  std::optional<HttpApi> http_;
  std::optional<Agones> agones_;

  std::mutex stop_mutex_;
  bool running_ = false;
};

}  // namespace backstep
