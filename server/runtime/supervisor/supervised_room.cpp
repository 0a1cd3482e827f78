#include "server/runtime/supervisor/supervised_room.hpp"

#include "base/overloaded.hpp"

namespace backstep {
namespace {

/// Of a backend's requests that a room has yet to answer.
constexpr std::size_t max_requests = 1024;

}  // namespace

SupervisedRoom::SupervisedRoom(Services& services, const BuildRef& build, order::Open opening,
                               RoomOpened opened)
    : services_(&services),
      id_(opening.plan.room_id),
      info_{.name = opening.name, .build = build->name},
      is_by_backend_(opening.origin == Room::Origin::backend),
      opening_(std::move(opening)),
      opened_(std::move(opened)) {
  opening_->plan.build = build->revision;
  add_builds({build});
}

SupervisedRoom::SupervisedRoom(Services& services, const std::vector<BuildRef>& builds,
                               const Checkpoint& checkpoint)
    : services_(&services),
      id_(checkpoint.room.id),
      info_{.name = checkpoint.room.name, .build = builds.front()->name},
      is_by_backend_(checkpoint.room.by_backend),
      match_(checkpoint.room.setup.id),
      stage_(MatchStage::resuming),
      ending_(checkpoint.ending) {
  add_builds(builds);
}

void SupervisedRoom::add_builds(const std::vector<BuildRef>& builds) {
  for (const BuildRef& build : builds) {
    builds_.push_back(build);
    if (build->with_kept_data) builds_.push_back(build->with_kept_data);
  }
}

// From clients and the backend

void SupervisedRoom::admit(const Admission& admission) {
  services_->connections += clients_.insert_or_assign(admission.serial, admission).second ? 1 : 0;
  if (worker_ != nullptr) worker_->send(order::Admit{id_, admission});
}

void SupervisedRoom::act(order::Action action, Instant expires, Done done) {
  if (requests_.size() >= max_requests) return done(worker_is_stuck());
  requests_.push_back({{id_, std::move(action), expires}, std::move(done)});
  send_requests();
}

void SupervisedRoom::send_requests() {
  if (worker_ == nullptr || stage_ == MatchStage::resuming) return;
  for (; requests_sent_ < requests_.size(); ++requests_sent_)
    worker_->send(requests_[requests_sent_].act);
}

// From its worker, and the journal

void SupervisedRoom::on_event(RoomEvent event) {
  if (auto* const opened = std::get_if<room_event::MatchOpened>(&event))
    return open_match(std::move(*opened));
  note(event);
  const bool is_end = std::holds_alternative<room_event::MatchEnded>(event);
  services_->reporter.report(subject(), std::move(event), is_end ? receipt() : nullptr);
}

void SupervisedRoom::open_match(room_event::MatchOpened opened) {
  Expected<> allowed = services_->check_storage();
  if (services_->reserved_memory - memory_ + opened.memory > services_->memory_limit)
    allowed = out_of_memory();
  if (!allowed) return worker_->send(order::Stored{id_, allowed.error()});
  reserve(opened.memory);
  match_ = opened.room.setup.id;
  stage_ = MatchStage::storing;
  commands_ = {};
  services_->reporter.report(subject(), std::move(opened), receipt());
}

void SupervisedRoom::note(const RoomEvent& event) {
  using namespace room_event;
  std::visit(Overloaded{[&](const MatchAnnounced& announced) { answer(announced.match); },
                        [&](const MatchDiscarded& /*discarded*/) { stage_ = MatchStage::over; },
                        [&](const MatchRecovered& recovered) {
                          stage_ = MatchStage::live;
                          has_run_ = true;
                          retry_.reset();
                          commands_ = {};  // The room is about to queue those that are left again.
                          reserve(recovered.memory);
                          send_requests();
                        },
                        [&](const MatchEnded& /*ended*/) { stage_ = MatchStage::over; },
                        [&](const RoomFailed& failed) {
                          holds_its_name_ = false;
                          failure_ = failed.error;
                          answer(failed.error);
                        },
                        [&](const CommandQueued& queued) {
                          commands_.tick = queued.sealed;
                          commands_.payloads.push_back(queued.payload);
                          while (commands_.payloads.size() > queued.waiting)
                            commands_.payloads.pop_front();
                        },
                        [&](const ClientPlaced& placed) {
                          if (const auto client = clients_.find(placed.admission);
                              client != clients_.end())
                            client->second.redial = placed.redial;
                        },
                        [&](const ConnectionEnded& ended) {
                          services_->connections -= clients_.erase(ended.admission);
                        },
                        [](const auto& /*the others change nothing here*/) {}},
             event);
}

Journal::Stored SupervisedRoom::receipt() const {
  return [pass_on = services_->pass_on_stored, room = id_, match = match_](Expected<> outcome) {
    pass_on(room, match, std::move(outcome));
  };
}

void SupervisedRoom::on_stored(MatchId match, const Expected<>& outcome) {
  if (match != match_ || worker_ == nullptr) return;
  // From here on the worker may tell a client of the match, and not live to report that.
  if (stage_ == MatchStage::storing && outcome) {
    stage_ = MatchStage::live;
    has_run_ = true;
    opening_.reset();
  }
  worker_->send(order::Stored{id_, outcome ? std::nullopt : std::optional(outcome.error())});
}

void SupervisedRoom::on_acted(const report::Acted& acted) {
  if (requests_sent_ == 0) return;
  const Request request = std::move(requests_.front());
  requests_.pop_front();
  --requests_sent_;
  if (!acted.error && std::holds_alternative<order::Stop>(request.act.action)) {
    holds_its_name_ = false;
    opening_.reset();
  }
  request.done(acted.error ? Expected<>(*acted.error) : Expected<>{});
}

void SupervisedRoom::on_listed(RoomInfo info) {
  info.name = std::move(info_.name);
  info.build = build()->name;
  info_ = std::move(info);
}

std::optional<Admission> SupervisedRoom::on_declined(const report::Declined& declined) {
  holds_its_name_ &= declined.is_too_late;
  const auto client = clients_.extract(declined.admission);
  if (!client) return std::nullopt;
  --services_->connections;
  return client.mapped();
}

void SupervisedRoom::reserve(std::size_t memory) {
  services_->reserved_memory += memory - memory_;
  if (worker_ != nullptr) worker_->reserved_memory += memory - memory_;
  memory_ = memory;
}

void SupervisedRoom::answer(Expected<MatchId> outcome) {
  if (const RoomOpened opened = std::exchange(opened_, nullptr)) opened(std::move(outcome));
}

// Moving

void SupervisedRoom::place(WorkerHandle& worker) {
  worker_ = &worker;
  worker.rooms.insert(id_);
  worker.reserved_memory += memory_;
  if (stage_ == MatchStage::resuming) {
    Checkpoint checkpoint = services_->journal.checkpoint_of(match_).value().checkpoint;
    checkpoint.retry = retry_;
    checkpoint.commands = commands_;
    checkpoint.ending = ending_;
    worker.send(order::Resume{std::move(checkpoint)});
  } else {
    worker.send(*opening_);
  }
  for (const auto& [serial, admission] : clients_) worker.send(order::Admit{id_, admission});
  send_requests();
}

void SupervisedRoom::leave_worker() {
  if (worker_ == nullptr) return;
  worker_->rooms.erase(id_);
  worker_->reserved_memory -= memory_;
  worker_ = nullptr;
  requests_sent_ = 0;
}

void SupervisedRoom::unplace(bool lost_ticks, std::optional<FatalCall> under_way) {
  leave_worker();
  for (auto& [serial, admission] : clients_) ++admission.recalls;
  if (stage_ == MatchStage::storing) {
    services_->reporter.report(subject(), room_event::MatchDiscarded{std::exchange(match_, {})});
    stage_ = MatchStage::none;
  }
  // A call in playing the checkpoint again is made again anyway, and then so is the earlier retry.
  if (stage_ == MatchStage::live) {
    stage_ = MatchStage::resuming;
    retry_ = std::move(under_way);
    answer(match_);
  }
  if (stage_ != MatchStage::resuming) {
    if (!opening_ || failure_) close();
    return;
  }
  if (!lost_ticks) return;
  RoomRecord record = services_->journal.checkpoint_of(match_).value().checkpoint.room;
  ++record.setup.epoch;
  retry_.reset();  // It follows a tick that is gone.
  services_->reporter.report(subject(), room_event::RoomChanged{std::move(record)});
}

Tick SupervisedRoom::last_tick() const {
  return has_live_match() ? services_->journal.checkpoint_of(match_).value().checkpoint.last_tick()
                          : Tick{-1};
}

bool SupervisedRoom::try_next_build() {
  build_ = (build_ + 1) % builds_.size();
  return build_ != 0;
}

// Ending

void SupervisedRoom::end_for(Fault fault) {
  // A worker does not say which call threw while the room was resuming.
  if (fault.cause == Fault::Cause::threw && retry_) fault.call = *retry_;
  const Tick tick = last_tick();
  const Error error{ErrorCode::game_failed, fault.describe(tick + 1)};
  services_->reporter.report_guilt(subject(), fault, tick + 1);
  std::optional<CheckpointCache::Latest> latest =
      has_live_match() ? services_->journal.checkpoint_of(match_) : std::nullopt;
  if (!latest || !latest->hashes) return give_up(error);
  services_->reporter.report(
      subject(),
      room_event::MatchEnded{.match = match_,
                             .end = {tick, latest->hashes->digest, EndReason::game_failed},
                             .hash = latest->hashes->hash,
                             .players = std::move(latest->checkpoint.room.participants),
                             .failure = error.message,
                             .fatal_call = retry_.value_or(fault.call)});
  close();
}

void SupervisedRoom::give_up(const Error& why) {
  if (has_live_match()) {
    services_->reporter.report(subject(), room_event::MatchSetAside{match_, last_tick(), why});
  } else {
    on_event(room_event::RoomFailed{why});
  }
  close();
}

void SupervisedRoom::close() {
  if (std::exchange(is_closed_, true)) return;
  reserve(0);
  leave_worker();
  holds_its_name_ = false;
  answer(Error{ErrorCode::closed, "the room has closed"});
  for (const Request& request : std::exchange(requests_, {})) request.done(no_such_room());
  services_->closed.push_back(id_);
}

SupervisedRoom::Clients SupervisedRoom::take_clients() {
  Clients clients;
  if (failure_) clients.refusal = could_not_start(*failure_);
  for (const auto& [serial, admission] : std::exchange(clients_, {}))
    clients.admissions.push_back(admission);
  services_->connections -= clients.admissions.size();
  return clients;
}

}  // namespace backstep
