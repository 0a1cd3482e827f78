#pragma once

#include "server/storage/recovery.hpp"
#include "server/storage/results/post_queue.hpp"
#include "tests/support/disk/simulated_disk.hpp"
#include "tests/support/scene/scene.hpp"

namespace backstep::testing {

/// The replay, if all of it plays to its own digests.
Expected<ReplayFile> verified_replay(const DataFolder& folder, const GameHandle& game,
                                     MatchId match);

/// A simulated server with its real storage, on a simulated disk. The caller stands in for the
/// journal's thread and for whoever restarts the process. A Death that the disk throws kills it.
class StoredScene {
 public:
  /// It has not been started.
  explicit StoredScene(HostConfig config = {}, std::uint64_t seed = 1);

  Expected<> start();
  /// As SIGKILL, SIGTERM once the drain time is over, and a power cut. None needs it to be running.
  void kill();
  void stop();
  void cut_power();
  [[nodiscard]] bool is_running() const { return journal_ != nullptr; }

  /// Runs the scene, and flushes the journal as its thread would.
  void run_for(Duration duration);
  [[nodiscard]] bool run_until(const std::function<bool()>& done, Duration limit = 20s);

  /// As a backend's request. Nothing if the server refused, or died before it had answered.
  std::optional<MatchId> open_room(const std::string& name, MatchPlan plan);
  /// A client whose token is for that opening of the room.
  SimulatedClient& add(PlayerId player, Ticket ticket, const Impairment& link = links::good);

  /// While it is running.
  Journal& journal() { return *journal_; }
  ResultStore& results() { return journal_->store().results(); }
  PostQueue& posts() { return *posts_; }
  [[nodiscard]] const DataFolder& folder() const { return *folder_; }
  [[nodiscard]] Expected<ReplayFile> verified_replay(MatchId match) const {
    return testing::verified_replay(*folder_, game_, match);
  }

  SimulatedDisk disk;
  /// What the next start uses.
  StorageSettings settings{.ring_bytes = 64 << 10, .posts_results = true};

 private:
  HostConfig with_storage(HostConfig config);

  GameHandle game_;
  GameRef description_;
  SeededEntropy entropy_;
  EventLog log_{LogFormat::text, [](std::string_view /*line*/) {}};
  std::optional<DataFolder> folder_;
  std::unique_ptr<Journal> journal_;
  std::shared_ptr<RingFile> ring_;
  std::optional<PostQueue> posts_;
  bool has_queued_ = false;
  Instant flush_all_at_;

 public:
  Scene scene;
};

}  // namespace backstep::testing
