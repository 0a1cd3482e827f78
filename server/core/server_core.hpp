#pragma once

#include <memory>
#include <mutex>

#include "server/fleet/agones/agones.hpp"
#include "server/http/http_api.hpp"
#include "server/http/result_poster.hpp"
#include "server/http/uploader.hpp"
#include "server/storage/journal/journal_thread.hpp"
#include "server/storage/recovery.hpp"

namespace backstep {

/// Starts a server's parts and stops them. Each is built after, and stopped before, those it uses.
class ServerCore {
 public:
  static Expected<std::unique_ptr<ServerCore>> start(Hosting hosting, ServerOptions options);
  ServerCore(Hosting hosting, ServerOptions options, Settings settings, DataFolder folder,
             Descriptor lock);
  ~ServerCore();

  [[nodiscard]] const Settings& settings() const { return settings_; }
  RoomService& rooms() { return *rooms_; }
  ResultService& result_service() { return *result_service_; }

  // As Server's.
  Expected<ServerStatus> status();
  Expected<std::string> metrics();
  void stop(const std::function<bool()>& hurry);

 private:
  Expected<> open(SharedPort port, std::optional<Bucket> bucket);
  ResultStore& results() { return journal_->store().results(); }
  /// The result has given up its journal.
  Expected<Recovered> open_storage(std::optional<Bucket> bucket);
  void begin_uploads(Bucket bucket);
  Supervisor::Config configure_supervisor();
  Expected<> bind_http();
  /// Each gives what the supervisor is to do first.
  Expected<std::function<void()>> plan_saved_game();
  std::function<void()> plan_resuming(RecoveredRoom room);
  std::function<void()> plan_setting_aside(StrandedRoom room);
  /// In a fleet, `job` waits until the match is known to be still this server's.
  std::function<void()> once_confirmed(RoomRecord room, GameRef game, bool is_playable,
                                       std::function<void()> job);
  void log_listening(std::size_t receive_buffer, std::size_t memory_limit);
  [[nodiscard]] std::size_t pending_uploads() const { return uploader_ ? uploader_->pending() : 0; }
  void drain(const std::function<bool()>& hurry);
  /// Whether the store has every result, and no copy that another server would deliver again.
  bool is_fleet_served();
  void await_delivery(const std::function<bool()>& hurry);

  ServerOptions options_;
  Settings settings_;
  DataFolder folder_;
  Descriptor lock_;
  EventLog log_;
  BuildCatalog builds_;
  std::optional<Uploader> uploader_;
  DesyncReportWriter desyncs_;
  std::unique_ptr<Journal> journal_;
  std::optional<ResultPoster> poster_;
  std::optional<JournalThread> journal_thread_;
  std::optional<Supervisor> supervisor_;
  std::optional<RoomService> rooms_;
  std::optional<ResultService> result_service_;
  std::optional<BuildService> build_service_;
  std::optional<HttpApi> http_;
  std::optional<Agones> agones_;

  std::mutex stop_mutex_;
  bool running_ = false;
  std::atomic<bool> draining_ = false;
};

}  // namespace backstep
