#pragma once

#include "server/storage/journal/journal.hpp"

namespace backstep {

/// The numbers that workers have on the server's port, each with a ring, which one worker after
/// another may use.
class WorkerSlots {
 public:
  /// `journal` must outlive it.
  WorkerSlots(Journal& journal, std::function<Expected<>()> check_storage);

  /// The lowest number that is free.
  Expected<std::uint32_t> take();
  [[nodiscard]] const std::shared_ptr<RingFile>& ring(std::uint32_t number) const {
    return slots_[number].ring;
  }
  /// For a worker that could not be started. The next try has the same ring.
  void put_back(std::uint32_t number) { slots_[number].is_taken = false; }
  /// Once its worker has ended. `disk_failed` says that the disk would not take its ring.
  void release(std::uint32_t number, bool disk_failed);

 private:
  struct Slot {
    std::shared_ptr<RingFile> ring;
    bool is_taken = false;
    bool avoids_disk = false;
  };

  Journal* journal_;
  std::function<Expected<>()> check_storage_;
  std::vector<Slot> slots_;
};

}  // namespace backstep
