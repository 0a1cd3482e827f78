#include "server/runtime/supervisor/supervised_room.hpp"

#include "base/overloaded.hpp"

namespace backstep {

SupervisedRoom::SupervisedRoom(Services& services, const BuildRef& build, order::Open opening,
                               RoomOpened opened)
    : services_(&services),
      id_(opening.plan.room_id),
      info_{.name = opening.name, .build = build->name},
      is_by_backend_(opening.origin == Room::Origin::backend),
      builds_{build},
      opening_(std::move(opening)),
      opened_(std::move(opened)) {
  opening_->plan.build = build->revision;
}

SupervisedRoom::SupervisedRoom(Services& services, std::vector<BuildRef> builds,
                               const Checkpoint& checkpoint, std::size_t memory)
    : services_(&services),
      id_(checkpoint.room.id),
      info_{.name = checkpoint.room.name,
            .match = std::uint64_t(checkpoint.room.setup.id),
            .build = builds.front()->name},
      is_by_backend_(checkpoint.room.by_backend),
      builds_(std::move(builds)),
      record_(checkpoint.room),
      data_copies_(services.data_copies.find(record_.setup.data_fingerprint)),
      stage_(checkpoint.is_provisional ? MatchStage::preparing : MatchStage::resuming),
      commands_(checkpoint.commands),
      ending_(checkpoint.ending),
      provisional_(checkpoint.is_provisional ? std::make_unique<Checkpoint>(checkpoint) : nullptr) {
  reserve(memory);
}

// From clients and the backend

void SupervisedRoom::admit(const Admission& admission) {
  services_->connections += clients_.insert_or_assign(admission.serial, admission).second ? 1 : 0;
  if (worker_ != nullptr) worker_->send(order::Admit{id_, admission});
}

void SupervisedRoom::act(RoomAction action, Instant expires, RequestQueue::Done done) {
  requests_.add({id_, std::move(action), expires}, std::move(done));
  send_requests();
}

void SupervisedRoom::send_requests() {
  using enum MatchStage;
  const bool is_loading = stage_ == preparing || stage_ == standing_by || stage_ == resuming;
  if (worker_ != nullptr && !is_loading && course_ != Course::leaving)
    requests_.send_to(*worker_->running);
}

// From its worker, and the journal

bool SupervisedRoom::expects(const RoomEvent& event) const {
  using namespace room_event;
  using enum MatchStage;
  const auto is_about = [this](MatchId id, MatchStage stage) {
    return id == match() && stage_ == stage;
  };
  return std::visit(
      Overloaded{[&](const MatchOpened& it) {
                   return it.room.id == id_ && it.room.name == name() && !has_live_match();
                 },
                 [&](const MatchAnnounced& it) { return is_about(it.match, live); },
                 [&](const MatchRecovered& it) { return is_about(it.setup.id, resuming); },
                 [&](const RoomChanged& it) { return is_about(it.room.setup.id, live); },
                 [&](const MatchEnded& it) { return is_about(it.match, live); },
                 [&](const StandingBy& /*it*/) { return stage_ == preparing; },
                 [&](const Departed& /*it*/) { return stage_ == live; },
                 [](const MatchSetAside& /*it*/) { return false; },
                 [](const auto& /*the others can do no harm*/) { return true; }},
      event);
}

void SupervisedRoom::on_event(RoomEvent event) {
  if (auto* const opened = std::get_if<room_event::MatchOpened>(&event))
    return open_match(std::move(*opened));
  if (auto* const changed = std::get_if<room_event::RoomChanged>(&event))
    return save_changes(std::move(changed->room));
  // A match that was refused here has not been stored.
  const auto* const discarded = std::get_if<room_event::MatchDiscarded>(&event);
  if (discarded != nullptr && discarded->match != match()) return;
  note(event);
  const bool is_end = std::holds_alternative<room_event::MatchEnded>(event);
  services_->reporter.report(subject(), std::move(event), is_end ? receipt() : nullptr);
}

void SupervisedRoom::open_match(room_event::MatchOpened opened) {
  Expected<> allowed = services_->check_storage();
  const std::size_t limit = services_->memory_limit;
  if (opened.memory > limit - std::min(limit, services_->reserved_memory - memory_))
    allowed = out_of_memory();
  if (!allowed) return worker_->send(order::Stored{id_, allowed.error()});
  reserve(opened.memory);
  record_ = opened.room;
  stage_ = MatchStage::storing;
  has_started_ = false;
  commands_ = {};
  keep_data(opened.data_files);
  services_->reporter.report(subject(), std::move(opened), receipt());
}

void SupervisedRoom::keep_data(const DataFiles& files) {
  // A room's later matches have the data of its first.
  if (!data_copies_.empty()) return;
  if (DataCopies::Hold copy = services_->data_copies.keep(build()->source.data_folder,
                                                          record_.setup.data_fingerprint, files))
    data_copies_.push_back(std::move(copy));
}

void SupervisedRoom::save_changes(RoomRecord changed) {
  // The rest never changes, so a neighbour's stray write to it is not stored.
  record_.claims = std::move(changed.claims);
  record_.last_login = changed.last_login;
  record_.bans = std::move(changed.bans);
  record_.participants = std::move(changed.participants);
  record_.hold = changed.hold;
  services_->reporter.report(subject(), room_event::RoomChanged{record_});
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
                          failed_workers = 0;
                          reserve(std::min(recovered.memory, services_->memory_limit));
                          keep_data(recovered.data_files);
                          send_requests();
                        },
                        [&](const StandingBy& /*it*/) { stage_ = MatchStage::standing_by; },
                        [&](const Departed& departed) { departed_ = departed; },
                        [&](const MatchStarted& /*started*/) {
                          has_started_ = true;
                          is_interrupted_ = false;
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
  return [pass_on = services_->pass_on_stored, room = id_, match = match()](Expected<> outcome) {
    pass_on(room, match, std::move(outcome));
  };
}

void SupervisedRoom::on_stored(MatchId match, const Expected<>& outcome) {
  if (match != record_.setup.id || worker_ == nullptr) return;
  // From here on the worker may tell a client of the match, and not live to report that.
  if (stage_ == MatchStage::storing && outcome) {
    stage_ = MatchStage::live;
    has_run_ = true;
    opening_.reset();
  }
  worker_->send(order::Stored{id_, outcome ? std::nullopt : std::optional(outcome.error())});
}

void SupervisedRoom::on_acted(const report::Acted& acted) {
  const RoomAction* const action = requests_.awaited();
  if (action == nullptr) return;
  if (!acted.error && std::holds_alternative<room_action::Stop>(*action)) {
    holds_its_name_ = false;
    opening_.reset();
  }
  requests_.answer(acted.error ? Expected<>(*acted.error) : Expected<>{});
}

void SupervisedRoom::on_listed(RoomInfo info) {
  info.name = std::move(info_.name);
  info.build = build()->name;
  if (info.match == 0) info.match = info_.match;  // A worker that is loading it names none.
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
  departed_.reset();
  if (stage_ == MatchStage::resuming || stage_ == MatchStage::preparing) {
    worker.send(order::Resume{checkpoint_to_resume()});
  } else {
    worker.send(*opening_);
  }
  if (!fallbacks_.empty()) worker.send(order::SetFallbacks{id_, fallbacks_});
  for (const auto& [serial, admission] : clients_) worker.send(order::Admit{id_, admission});
  send_requests();
}

Checkpoint SupervisedRoom::checkpoint_to_resume() {
  Checkpoint checkpoint = provisional_
                              ? std::move(*std::exchange(provisional_, nullptr))
                              : services_->journal.checkpoint_of(match()).value().checkpoint;
  checkpoint.retry = retry_;
  checkpoint.commands = commands_;
  checkpoint.ending = ending_;
  for (const DataCopies::Hold& copy : data_copies_) checkpoint.data_copies.push_back(*copy);
  if (build()->data_copy) checkpoint.data_copies.push_back(*build()->data_copy);
  return checkpoint;
}

void SupervisedRoom::leave_worker() {
  if (worker_ == nullptr) return;
  worker_->rooms.erase(id_);
  worker_->reserved_memory -= memory_;
  worker_ = nullptr;
  requests_.forget_worker();
}

void SupervisedRoom::unplace(bool lost_ticks, std::optional<FatalCall> under_way) {
  leave_worker();
  for (auto& [serial, admission] : clients_) ++admission.recalls;
  if (course_ == Course::leaving) return close();
  if (stage_ == MatchStage::storing) {
    services_->reporter.report(subject(),
                               room_event::MatchDiscarded{std::exchange(record_.setup.id, {})});
    stage_ = MatchStage::none;
  }
  // A call in playing the checkpoint again is made again anyway, and then so is the earlier retry.
  if (stage_ == MatchStage::live) {
    stage_ = MatchStage::resuming;
    is_interrupted_ = has_started_;
    retry_ = std::move(under_way);
    answer(match());
  }
  if (stage_ != MatchStage::resuming) {
    if (!opening_ || failure_) close();
    return;
  }
  if (!lost_ticks) return;
  retry_.reset();  // It follows a tick that is gone.
  begin_epoch();
}

void SupervisedRoom::begin_epoch() {
  record_.setup.begin_epoch();
  services_->reporter.report(subject(), room_event::RoomChanged{record_});
}

Tick SupervisedRoom::last_tick() const {
  return has_live_match() ? services_->journal.checkpoint_of(match()).value().checkpoint.last_tick()
                          : Tick{-1};
}

bool SupervisedRoom::try_next_build() {
  build_ = (build_ + 1) % builds_.size();
  return build_ != 0;
}

// In a fleet

LocalRooms::Presence SupervisedRoom::presence() const {
  using enum LocalRooms::Presence;
  if (course_ == Course::leaving) return present;
  if (stage_ == MatchStage::preparing) return preparing;
  return stage_ == MatchStage::standing_by ? standing_by : present;
}

void SupervisedRoom::take_over(Checkpoint checkpoint) {
  record_ = checkpoint.room;
  commands_ = checkpoint.commands;
  stage_ = MatchStage::resuming;
  worker_->send(order::TakeOver{std::move(checkpoint)});
}

void SupervisedRoom::set_fallbacks(std::vector<ServerAddresses> servers) {
  if (std::exchange(fallbacks_, std::move(servers)) != fallbacks_ && worker_ != nullptr)
    worker_->send(order::SetFallbacks{id_, fallbacks_});
}

void SupervisedRoom::depart(const ServerAddresses& server) {
  if (worker_ == nullptr || course_ == Course::leaving) return;
  course_ = Course::moving;
  worker_->send(order::Depart{id_, server});
}

std::optional<Baton> SupervisedRoom::baton() const {
  if (!awaits_handover() || worker_ != nullptr) return std::nullopt;
  return Baton{departed_->next_tick_in, commands_};
}

void SupervisedRoom::stay(bool in_new_epoch) {
  if (course_ != Course::moving) return;
  course_ = Course::staying;
  if (in_new_epoch) begin_epoch();
}

void SupervisedRoom::let_go() {
  // Its clients have been sent on, and a recall would bring them back.
  if (has_departed()) services_->connections -= std::exchange(clients_, {}).size();
  course_ = Course::leaving;
  holds_its_name_ = false;
  if (worker_ == nullptr) return close();
  worker_->send(order::Evict{id_, true});
}

// Ending

void SupervisedRoom::end_for(Fault fault) {
  // A worker does not say which call threw while the room was resuming.
  if (fault.cause == Fault::Cause::threw && retry_) fault.call = *retry_;
  const Tick tick = last_tick();
  const Error error{ErrorCode::game_failed, fault.describe(tick + 1)};
  services_->reporter.report_guilt(subject(), fault, tick + 1);
  std::optional<CheckpointCache::Latest> latest =
      has_live_match() ? services_->journal.checkpoint_of(match()) : std::nullopt;
  if (!latest || !latest->hashes) return give_up(error);
  services_->reporter.report(
      subject(),
      room_event::MatchEnded{.match = match(),
                             .end = {tick, latest->hashes->digest, EndReason::game_failed},
                             .hash = latest->hashes->hash,
                             .players = std::move(latest->checkpoint.room.participants),
                             .failure = error.message,
                             .fatal_call = retry_.value_or(fault.call)});
  close();
}

void SupervisedRoom::give_up(const Error& why) {
  if (has_live_match()) {
    services_->reporter.report(subject(), room_event::MatchSetAside{match(), last_tick(), why});
  } else if (stage_ != MatchStage::preparing) {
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
  requests_.refuse_all(no_such_room());
  services_->closed.push_back(id_);
}

SupervisedRoom::Clients SupervisedRoom::take_clients() {
  Clients clients;
  if (failure_) clients.refusal = could_not_start(*failure_);
  for (auto& [serial, admission] : std::exchange(clients_, {})) {
    ++admission.recalls;  // Whatever a worker has said, it may have used the keys.
    clients.admissions.push_back(std::move(admission));
  }
  services_->connections -= clients.admissions.size();
  return clients;
}

}  // namespace backstep
