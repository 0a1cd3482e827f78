#pragma once

#include "server/runtime/supervisor/supervised_room.hpp"

namespace backstep {

/// Says which worker each room runs on, and what becomes of the rooms of one that is lost.
///
/// Each fault narrows the suspects. The room whose call it came in goes on alone, and the others
/// together. If those meet another fault before the first has been explained, they are split in
/// two, so that a room which only ever harms its neighbours is soon without any.
class RoomScheduler {
 public:
  /// The references must outlive it.
  RoomScheduler(WorkerPool& workers, RoomReporter& reporter)
      : workers_(&workers), reporter_(&reporter) {}

  /// After a failure the room is still unplaced, and may be tried again.
  Expected<> place(SupervisedRoom& room);

  /// Gets a room that has a worker one to itself.
  void on_slow(SupervisedRoom& room);

  // Each of these leaves a room placed, closed, or unplaced for want of a worker.

  void place_if_due(SupervisedRoom& room, Instant now);
  void on_left(SupervisedRoom& room, const report::Left& left);
  /// `rooms` are the worker's.
  void on_lost(const WorkerHandle& worker, const std::vector<SupervisedRoom*>& rooms,
               const WorkerLoss& loss, Instant now);

 private:
  void note_slowness(SupervisedRoom& room);
  void on_unplayable(SupervisedRoom& room, const Error& why);
  void on_failed_start(SupervisedRoom& room, const Error& why, Instant now);
  /// False if the room is blameless, and still has to be placed.
  bool accuse(SupervisedRoom& room, const Fault& fault);
  void place_together(std::span<SupervisedRoom* const> rooms, const BuildRef& build,
                      WorkerRole role, const std::shared_ptr<bool>& is_suspect);
  void place_if_possible(SupervisedRoom& room);

  WorkerPool* workers_;
  RoomReporter* reporter_;
};

}  // namespace backstep
