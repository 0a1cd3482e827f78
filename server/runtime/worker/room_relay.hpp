#pragma once

#include <map>

#include "server/platform/pipe.hpp"
#include "server/runtime/worker/messages.hpp"
#include "server/runtime/worker/vitals.hpp"
#include "server/storage/journal/tick_writer.hpp"

namespace backstep {

/// A worker's observer of one room. It puts the ticks into the ring, and passes the events on to
/// the supervisor. A failure of the game is not the worker's to judge: the room just leaves.
class RoomRelay final : public RoomObserver {
 public:
  /// What a worker's relays share.
  struct Shared {
    MessagePipe& pipe;
    Vitals& vitals;
    RingBuffer ring;
    std::uint32_t tick_rate = 0;
    WorkerMetrics metrics;
    std::map<RoomId, RoomRelay*> relays;
    std::vector<RoomId> departed;  ///< Rooms that have left, for the worker to remove.
  };

  /// `shared` must outlive it.
  RoomRelay(RoomId room, Shared& shared);
  RoomRelay(const RoomRelay&) = delete;
  RoomRelay& operator=(const RoomRelay&) = delete;
  ~RoomRelay() override;

  void on_event(RoomEvent event) override;
  void on_stepping(Bytes record) override;
  void on_sealed(const SealedTick& tick) override;
  [[nodiscard]] std::optional<Expected<>> stored() const override { return stored_; }

  void take_receipt(const order::Stored& receipt);
  /// The room is about to be removed, though it has not closed.
  void evict() { is_evicted_ = true; }

 private:
  void send(const Report& report);
  void leave(Error failure, FatalCall fatal_call);

  RoomId room_;
  Shared* shared_;
  TickWriter ticks_;
  Instant step_began_;
  std::optional<Expected<>> stored_;
  bool is_evicted_ = false;
  bool has_left_ = false;
};

}  // namespace backstep
