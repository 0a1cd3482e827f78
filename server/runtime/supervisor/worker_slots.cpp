#include "server/runtime/supervisor/worker_slots.hpp"

#include <algorithm>

#include "room/host/listener.hpp"

namespace backstep {
namespace {

/// Rings of the lowest numbers are kept for the next worker, which then starts without the disk.
constexpr std::uint32_t numbers_with_lasting_rings = 4;

}  // namespace

WorkerSlots::WorkerSlots(Journal& journal, std::function<Expected<>()> check_storage)
    : journal_(&journal), check_storage_(std::move(check_storage)), slots_{{.is_taken = true}} {
  static_assert(Listener::worker == 0);
}

Expected<std::uint32_t> WorkerSlots::take() {
  const auto number = static_cast<std::uint32_t>(std::ranges::find(slots_, false, &Slot::is_taken) -
                                                 slots_.begin());
  if (number >= worker_numbers) {
    return Error{ErrorCode::room_full, "the server has reached its limit of " +
                                           std::to_string(worker_numbers - 1) + " workers"};
  }
  Slot& slot = number < slots_.size() ? slots_[number] : slots_.emplace_back();
  if (!slot.ring) {
    // A disk that is stuck would hold up the supervisor, and one that is full needs its space.
    Expected<std::shared_ptr<RingFile>> ring =
        journal_->add_ring(!slot.avoids_disk && check_storage_());
    if (!ring) return ring.error();
    slot.ring = *std::move(ring);
  }
  slot.is_taken = true;
  return number;
}

void WorkerSlots::release(std::uint32_t number, bool disk_failed) {
  Slot& slot = slots_[number];
  const bool is_reusable =
      !disk_failed && !slot.ring->is_in_memory() && !slot.ring->buffer().has_gaps();
  if (!is_reusable || number > numbers_with_lasting_rings) slot.ring.reset();
  slot.is_taken = false;
  slot.avoids_disk = disk_failed;
}

}  // namespace backstep
