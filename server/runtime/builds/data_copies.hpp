#pragma once

#include <atomic>
#include <map>

#include "server/platform/job_thread.hpp"
#include "server/storage/data_folder.hpp"
#include "server/telemetry/log.hpp"
#include "sim/game/data_files.hpp"

namespace backstep {

/// Copies of the files that matches' data was made from, so that a match can go on in another
/// worker, or another run, after those have been edited. It is for one thread, which never waits
/// for the disk.
class DataCopies {
 public:
  /// A copy stays for as long as this is held, and among the most recently used for a while after.
  using Hold = std::shared_ptr<const Path>;

  /// Takes up those of earlier runs. The references must outlive it.
  DataCopies(const DataFolder& folder, EventLog& log);

  /// Has the files in `from` copied, unless that has been done. Null if there are none.
  Hold keep(const Path& from, std::uint64_t fingerprint, const DataFiles& files);
  /// Those that gave data with this fingerprint.
  [[nodiscard]] std::vector<Hold> find(std::uint64_t fingerprint) const;

 private:
  struct Copy {
    Hold hold;
    std::uint64_t last_use = 0;
    /// Whether the last try to make it has failed.
    std::shared_ptr<std::atomic<bool>> is_missing = std::make_shared<std::atomic<bool>>(false);
  };

  void remove_spares();

  const DataFolder* folder_;
  EventLog* log_;
  std::map<std::string, Copy> copies_;  ///< By their names, which begin with the fingerprint.
  std::uint64_t uses_ = 0;
  JobThread thread_;
};

}  // namespace backstep
