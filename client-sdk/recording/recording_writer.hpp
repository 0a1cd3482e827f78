#pragma once

#include <condition_variable>
#include <filesystem>
#include <fstream>
#include <mutex>
#include <thread>
#include <variant>

#include <backstep/client/replays.hpp>

#include "replay/replay_encoder.hpp"

namespace backstep {

/// Compresses and writes a client's replays on a thread of its own.
class RecordingWriter {
 public:
  /// Room for a few of the largest snapshots.
  static constexpr std::size_t max_waiting_bytes = 64 << 20;

  // What to do with the bytes that come with a step.
  using Begin = std::unique_ptr<const ReplayHeader>;  ///< A new file, with its first snapshot.
  struct AddSnapshot {
    std::uint32_t epoch = 0;
  };
  struct AddTick {
    Tick tick;
    std::uint64_t digest = 0;
  };
  using Step = std::variant<Begin, AddSnapshot, AddTick, MatchEnd>;

  /// `target` is as ClientOptions::record_to.
  explicit RecordingWriter(std::filesystem::path target);
  /// Writes what is waiting.
  ~RecordingWriter();

  /// False, with nothing queued, if the disk is too far behind. An end is always taken.
  bool push(Step step, Bytes bytes);
  /// Null until there is anything to tell. It is another object whenever it has changed.
  [[nodiscard]] std::shared_ptr<const Recording> status() const;

 private:
  struct Batch {
    std::vector<std::pair<Step, std::size_t>> steps;  ///< Each with its share of `bytes`.
    Buffer bytes;
  };

  void run();
  void write(const Begin& header, Bytes snapshot);
  void write(const AddSnapshot& step, Bytes snapshot);
  void write(const AddTick& step, Bytes record);
  void write(const MatchEnd& end, Bytes none);
  void flush();
  void fail(const std::string& why);
  void publish(std::optional<Error> error);

  // Shared, under the mutex, which is never held across I/O.
  mutable std::mutex mutex_;
  std::condition_variable wake_;
  Batch waiting_;
  bool stopping_ = false;
  std::shared_ptr<const Recording> status_;

  // The thread's.
  std::filesystem::path target_;
  std::string path_;
  std::ofstream file_;
  std::optional<ReplayEncoder> encoder_;  ///< While a file is being written.
  std::uint32_t epoch_ = 0;

  std::thread thread_;
};

}  // namespace backstep
