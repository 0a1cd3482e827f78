#include "server/runtime/supervisor/room_scheduler.hpp"

namespace backstep {
namespace {

/// A machine that is out of threads or memory gets ten seconds to find some.
constexpr Duration start_retry_interval = std::chrono::milliseconds{250};
constexpr int max_failed_workers = 40;

}  // namespace

Expected<> RoomScheduler::place(SupervisedRoom& room) {
  const BuildRef& build = room.build();
  // Threads share their globals, so there the game's second room is refused wherever it is.
  const bool goes_alone =
      room.needs_own_worker || (build->game->lives_in_globals && workers_->has_processes());
  const Expected<WorkerHandle*> worker =
      goes_alone ? workers_->start(build, WorkerRole::alone) : workers_->open_worker_for(build);
  if (!worker) return worker.error();
  room.place(**worker);
  return {};
}

void RoomScheduler::place_if_possible(SupervisedRoom& room) {
  if (!room.is_closed() && !room.awaits_handover()) static_cast<void>(place(room));
}

void RoomScheduler::place_if_due(SupervisedRoom& room, Instant now) {
  if (now < room.place_at || room.awaits_handover() || workers_->is_finishing()) return;
  if (const Expected<> placed = place(room); !placed) on_failed_start(room, placed.error(), now);
}

void RoomScheduler::place_together(std::span<SupervisedRoom* const> rooms, const BuildRef& build,
                                   WorkerRole role, const std::shared_ptr<bool>& is_suspect) {
  if (rooms.empty()) return;
  const Expected<WorkerHandle*> worker = workers_->start(build, role);
  if (!worker) return;
  (*worker)->is_suspect = is_suspect;
  for (SupervisedRoom* const room : rooms) room->place(**worker);
}

void RoomScheduler::on_slow(SupervisedRoom& room) {
  WorkerHandle& worker = *room.worker();
  if (worker.rooms.size() > 1) return worker.send(order::Evict{room.id()});
  worker.role = WorkerRole::alone;
  note_slowness(room);
}

void RoomScheduler::note_slowness(SupervisedRoom& room) {
  room.needs_own_worker = true;
  if (!std::exchange(room.is_known_to_be_slow, true))
    reporter_->report_slow(room.subject(), room.last_tick());
}

void RoomScheduler::on_left(SupervisedRoom& room, const report::Left& left) {
  if (left.failure && room.presence() == LocalRooms::Presence::preparing)
    reporter_->report(room.subject(), room_event::RoomFailed{*left.failure});
  room.unplace(left.lost_ticks, left.fatal_call);
  if (room.is_closed()) return;
  if (!left.failure) {
    if (!room.has_departed()) note_slowness(room);
  } else if (left.failure->code == ErrorCode::game_failed) {
    accuse(room, {Fault::Cause::threw, "", left.fatal_call, left.failure->message});
  } else {
    on_unplayable(room, *left.failure);
  }
  place_if_possible(room);
}

void RoomScheduler::on_unplayable(SupervisedRoom& room, const Error& why) {
  // The call that it was to make again may be what a neighbour has damaged.
  if (why.code == ErrorCode::damaged && room.drop_retry()) return;
  if (room.try_next_build()) return;
  // One that was playing a moment ago may only have had a neighbour get in its way.
  if (room.has_run() && !std::exchange(room.needs_own_worker, true)) return;
  room.give_up(why);
}

void RoomScheduler::on_failed_start(SupervisedRoom& room, const Error& why, Instant now) {
  if (room.try_next_build()) return;
  // A backend is waiting for a new room, and can ask another server.
  if (++room.failed_workers > (room.has_live_match() ? max_failed_workers : 1))
    return room.give_up(why);
  room.place_at = now + start_retry_interval;
}

bool RoomScheduler::accuse(SupervisedRoom& room, const Fault& fault) {
  const Tick tick = room.last_tick() + 1;
  // Such a room has had a minute, and has nothing to lose but another.
  const bool hung_in_opening = fault.cause == Fault::Cause::hung && !room.has_live_match();
  switch (hung_in_opening ? FaultRecord::Verdict::guilty : room.faults.judge(fault.cause, tick)) {
    case FaultRecord::Verdict::blameless:
      return false;
    case FaultRecord::Verdict::isolate:
      reporter_->report_isolation(room.subject(), fault, tick);
      room.needs_own_worker = true;
      break;
    case FaultRecord::Verdict::guilty:
      if (room.suspicion) *room.suspicion = false;
      room.end_for(fault);
      break;
  }
  return true;
}

void RoomScheduler::on_lost(const WorkerHandle& worker, const std::vector<SupervisedRoom*>& rooms,
                            const WorkerLoss& loss, Instant now) {
  const bool was_killed = loss.fault.cause == Fault::Cause::killed;
  const auto is_unexplained = std::make_shared<bool>(loss.suspects.empty());
  std::vector<SupervisedRoom*> accused;
  std::vector<SupervisedRoom*> bystanders;
  for (SupervisedRoom* const room : rooms) {
    Fault fault = loss.fault;
    const auto noted = loss.suspects.find(room->id());
    if (noted != loss.suspects.end()) fault.call = noted->second;
    const bool is_suspect =
        noted != loss.suspects.end() || (rooms.size() == 1 && loss.suspects.empty() && !was_killed);
    room->unplace(loss.lost_ticks, is_suspect ? std::optional(fault.call) : std::nullopt);
    if (room->is_closed() || workers_->is_finishing()) continue;
    if (loss.unloadable) {
      on_failed_start(*room, *loss.unloadable, now);
    } else if (!is_suspect || !accuse(*room, fault)) {
      bystanders.push_back(room);
    } else if (!room->is_closed()) {
      *is_unexplained = true;
      room->suspicion = is_unexplained;
      accused.push_back(room);
    }
  }

  // The bystanders go first, as their players have done nothing to deserve the wait.
  const std::span<SupervisedRoom* const> all = bystanders;
  if (was_killed) {
    place_together(all, worker.build, worker.role, worker.is_suspect);
  } else if (!*worker.is_suspect) {
    place_together(all, worker.build, worker.role, is_unexplained);
  } else {
    place_together(all.first(all.size() / 2), worker.build, WorkerRole::closed, is_unexplained);
    place_together(all.subspan(all.size() / 2), worker.build, WorkerRole::closed, is_unexplained);
  }
  for (SupervisedRoom* const room : accused) place_if_possible(*room);
}

}  // namespace backstep
