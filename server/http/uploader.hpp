#pragma once

#include <set>

#include "server/http/bucket.hpp"
#include "server/http/sender_thread.hpp"
#include "server/storage/data_folder.hpp"
#include "server/storage/retry_queue.hpp"
#include "server/telemetry/log.hpp"

namespace backstep {

/// Copies a data folder's finished replays and its desync reports to a bucket, on a thread of its
/// own. It notes in the folder which it has copied, so what is left to do needs no record that a
/// crash or a full disk could lose.
class Uploader {
 public:
  /// The references must outlive it.
  Uploader(Bucket bucket, const DataFolder& folder, EventLog& log);

  // For any thread.

  /// The file will not change any more. It is passed over if it has been uploaded.
  void add(const Path& file);
  [[nodiscard]] std::size_t pending() const;
  [[nodiscard]] bool is_pending(const Path& file) const;
  SenderThread& thread() { return thread_; }

 private:
  Instant take_turn(HttpClient& client, bool is_hurried);
  /// False if it is to be tried again.
  bool upload(HttpClient& client, const Path& file);

  Bucket bucket_;
  const DataFolder* folder_;
  EventLog* log_;
  mutable std::mutex mutex_;
  std::set<Path> pending_;
  std::vector<Path> added_;
  RetryQueue<Path> queue_;
  SenderThread thread_;
};

}  // namespace backstep
