#include "server/runtime/supervisor/room_table.hpp"

#include <algorithm>

#include "base/overloaded.hpp"

namespace backstep {

RoomTable::RoomTable(SupervisedRoom::Services services, WorkerPool& workers,
                     const BuildCatalog& builds, std::string default_options)
    : services_(std::move(services)),
      builds_(&builds),
      default_options_(std::move(default_options)),
      scheduler_(workers, services_.reporter) {}

// Opening

template <class... Arguments>
SupervisedRoom& RoomTable::add(RoomId id, Arguments&&... arguments) {
  SupervisedRoom& room =
      rooms_.try_emplace(id, services_, std::forward<Arguments>(arguments)...).first->second;
  newest_by_name_[room.name()] = &room;
  return room;
}

Expected<> RoomTable::open(const BuildRef& build, order::Open opening, RoomOpened opened) {
  const RoomId id = opening.plan.room_id;
  if (rooms_.contains(id))
    return Error{ErrorCode::timed_out, "the room drew another's id: try again"};
  if (opening.plan.options.empty() && opening.saved_game.empty())
    opening.plan.options = default_options_;
  SupervisedRoom& room = add(id, build, std::move(opening), std::move(opened));
  if (const Expected<> placed = scheduler_.place(room); !placed) room.give_up(placed.error());
  return {};
}

Expected<> RoomTable::resume(const std::vector<BuildRef>& builds, const Checkpoint& checkpoint,
                             std::size_t memory) {
  if (id_of(checkpoint.room.name) || rooms_.contains(checkpoint.room.id)) return name_is_taken();
  has_waiting_rooms_ |= !scheduler_.place(add(checkpoint.room.id, builds, checkpoint, memory));
  return {};
}

void RoomTable::stay(RoomId id, bool in_new_epoch) {
  if (SupervisedRoom* const room = find(id)) room->stay(in_new_epoch);
  has_waiting_rooms_ = true;
}

Expected<> RoomTable::open_for(const Admission& admission, const std::string& name, MatchPlan plan,
                               Instant /*now*/) {
  const Expected<BuildRef> build = builds_->find(admission.game);
  if (!build) return build.error();
  return open(*build, {name, std::move(plan), Room::Origin::client}, nullptr);
}

void RoomTable::enter(const std::string& name, const Admission& admission, Instant /*now*/) {
  // One that has failed to open already refuses the client when it is settled.
  newest_by_name_.at(name)->admit(admission);
}

// Finding

SupervisedRoom* RoomTable::find(const std::string& name) {
  const std::optional<RoomId> id = id_of(name);
  return id ? &rooms_.at(*id) : nullptr;
}

SupervisedRoom* RoomTable::find(RoomId id) {
  const auto found = rooms_.find(id);
  return found != rooms_.end() && !found->second.is_closed() ? &found->second : nullptr;
}

std::optional<RoomId> RoomTable::id_of(const std::string& name) const {
  const auto newest = newest_by_name_.find(name);
  if (newest == newest_by_name_.end() || !newest->second->holds_its_name()) return std::nullopt;
  return newest->second->id();
}

std::vector<RoomInfo> RoomTable::list() const {
  std::vector<RoomInfo> rooms;
  for (const auto& [id, room] : rooms_) {
    if (!room.is_closed()) rooms.push_back(room.info());
  }
  std::ranges::sort(rooms, {}, &RoomInfo::name);
  return rooms;
}

std::size_t RoomTable::count_rooms_of(const Build& build) const {
  return std::ranges::count_if(rooms_, [&build](const auto& entry) {
    return entry.second.build()->revision == build.revision;
  });
}

std::size_t RoomTable::count_interrupted() const {
  return std::ranges::count_if(rooms_,
                               [](const auto& entry) { return entry.second.is_interrupted(); });
}

// From the workers and the journal

void RoomTable::on_stored(RoomId room, MatchId match, const Expected<>& outcome) {
  if (const auto found = rooms_.find(room); found != rooms_.end())
    found->second.on_stored(match, outcome);
}

void RoomTable::on_report(WorkerHandle& worker, Report report) {
  std::visit(Overloaded{[&](report::Surveyed& surveyed) {
                          for (auto& [id, info] : surveyed.rooms) {
                            if (worker.rooms.contains(id)) rooms_.at(id).on_listed(std::move(info));
                          }
                        },
                        [&](auto& other) {
                          if constexpr (requires { other.room; }) {
                            if (worker.rooms.contains(other.room))
                              take(rooms_.at(other.room), std::move(report));
                          }
                        }},
             report);
}

void RoomTable::take(SupervisedRoom& room, Report report) {
  std::visit(Overloaded{[&](report::Event& it) {
                          if (!room.expects(it.event))
                            return room.worker()->kill(Fault::Cause::crashed);
                          room.on_event(std::move(it.event));
                        },
                        [&](report::Acted& it) { room.on_acted(it); },
                        [&](report::RingFull& /*it*/) {
                          services_.reporter.report_full_ring(room.subject());
                        },
                        [&](report::Closed& /*it*/) {
                          if (room.has_live_match() && !room.worker()->is_dismissed())
                            return room.worker()->kill(Fault::Cause::crashed);
                          room.close();
                        },
                        [&](report::Declined& it) {
                          if (auto admission = room.on_declined(it))
                            declined_.push_back({*std::move(admission), it.is_too_late});
                        },
                        [&](report::Left& it) {
                          scheduler_.on_left(room, it);
                          has_waiting_rooms_ = true;
                        },
                        [](auto& /*the others are not about a room*/) {}},
             report);
}

void RoomTable::on_slow(WorkerHandle& worker, RoomId room) {
  if (worker.rooms.contains(room)) scheduler_.on_slow(rooms_.at(room));
}

void RoomTable::on_lost(WorkerHandle& worker, const WorkerLoss& loss) {
  std::vector<SupervisedRoom*> rooms;
  rooms.reserve(worker.rooms.size());
  for (const RoomId id : worker.rooms) rooms.push_back(&rooms_.at(id));
  const auto suspect =
      loss.suspects.empty() ? rooms_.end() : rooms_.find(loss.suspects.begin()->first);
  services_.reporter.report_loss(worker, loss,
                                 suspect != rooms_.end() ? &suspect->second.name() : nullptr);
  scheduler_.on_lost(worker, rooms, loss, steady_now());
  has_waiting_rooms_ = true;
}

// Settling

void RoomTable::place_waiting_rooms(Instant now) {
  if (!std::exchange(has_waiting_rooms_, false)) return;
  for (auto& [id, room] : rooms_) {
    if (room.worker() != nullptr || room.is_closed()) continue;
    scheduler_.place_if_due(room, now);
    has_waiting_rooms_ |= room.worker() == nullptr;
  }
}

void RoomTable::settle(Listener& listener, Instant now) {
  for (const auto& [admission, is_too_late] : std::exchange(declined_, {})) {
    if (is_too_late) {
      listener.admit_late(admission, now);
    } else {
      listener.admit(admission, now);
    }
  }
  // Admitting a client may open a room, and close it again.
  while (!services_.closed.empty()) {
    auto room = rooms_.extract(services_.closed.back());
    services_.closed.pop_back();
    const auto named = newest_by_name_.find(room.mapped().name());
    if (named != newest_by_name_.end() && named->second == &room.mapped())
      newest_by_name_.erase(named);
    const auto [admissions, refusal] = room.mapped().take_clients();
    for (const Admission& admission : admissions) {
      if (refusal) {
        listener.refuse(admission, *refusal, now);
      } else {
        listener.admit(admission, now);
      }
    }
  }
}

void RoomTable::close_all() {
  for (auto& [id, room] : rooms_) room.close();
}

}  // namespace backstep
