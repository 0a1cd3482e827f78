#include "tests/server/fleet/simulated_server.hpp"

#include <stdexcept>

#include "tests/server/storage/room_journal.hpp"
#include "tests/server/storage/stored_scene.hpp"

namespace backstep::testing {
namespace {

constexpr Duration store_timeout = 1s;
constexpr Duration journal_delay = 3ms;
constexpr Duration journal_interval = 500ms;
constexpr Duration drain_time = 8s;
constexpr Duration delivery_time = 2s;

/// All servers write to this. It has a thread, which is too slow to start for each.
EventLog& silent_log() {
  static EventLog log(LogFormat::text, [](std::string_view /*line*/) {});
  return log;
}

template <class T, class E>
T or_throw(Expected<T, E> expected) {
  if (!expected) throw std::runtime_error(expected.error().message);
  return *std::move(expected);
}

}  // namespace

/// A batch on its way to the store, or its outcomes on their way back.
struct SimulatedServer::Trip {
  std::vector<Transaction> batch;
  std::vector<StoreOutcome> outcomes;
  Instant ends;
};

/// All that goes with the process.
struct SimulatedServer::Run {
  struct RoomNotes {
    MatchId match{};
    std::vector<ServerAddresses> fallbacks;
    bool is_provisional = false;
    bool is_moving = false;
    bool has_departed = false;
    Baton baton;
  };

  std::unique_ptr<Journal> journal;
  std::shared_ptr<RingFile> ring;
  std::optional<PostQueue> posts;
  std::vector<std::function<void()>> jobs;
  std::map<RoomId, RoomNotes> notes;
  std::optional<Fleet> fleet;
  std::optional<Host> host;

  std::vector<std::pair<Address, Buffer>> unread;
  std::optional<Trip> trip;
  Instant flush_at = never;
  Instant flush_all_at;
  Instant suspend_at = never;
  Instant leave_at = never;
  bool has_left = false;
  bool was_cut_off = false;  ///< Only the first batch of an outage has been sent.
};

class SimulatedServer::Observer final : public RoomJournal {
 public:
  Observer(SimulatedServer& server, const std::string& room)
      : RoomJournal(server.journal(), server.fleet().replicator(), *server.run_->ring, room,
                    server.game_),
        server_(&server) {}

  void on_event(RoomEvent event) override {
    using namespace room_event;
    if (const auto* const opened = std::get_if<MatchOpened>(&event)) room_ = opened->room.id;
    if (const auto* const changed = std::get_if<RoomChanged>(&event)) room_ = changed->room.id;
    if (const auto* const started = std::get_if<MatchStarted>(&event)) setup_ = started->setup;
    if (const auto* const changed = std::get_if<RoomChanged>(&event))
      notes().match = changed->room.setup.id;
    if (const auto* const queued = std::get_if<CommandQueued>(&event)) {
      commands_.tick = queued->sealed;
      commands_.payloads.push_back(queued->payload);
      while (commands_.payloads.size() > queued->waiting) commands_.payloads.pop_front();
    }
    if (const auto* const departed = std::get_if<Departed>(&event)) {
      notes().has_departed = true;
      notes().baton = {departed->next_tick_in, commands_};
    }
    RoomJournal::on_event(std::move(event));
  }

  void on_sealed(const SealedTick& tick) override {
    FleetWorld& world = *server_->world_;
    const auto [sealed, is_new] =
        world.histories.try_emplace({setup_.id, setup_.epoch, tick.tick}, tick.digest);
    if (!is_new)
      world.second_histories.push_back("tick " + std::to_string(tick.tick.number) + " of epoch " +
                                       std::to_string(setup_.epoch));
    RoomJournal::on_sealed(tick);
  }

 private:
  Run::RoomNotes& notes() { return server_->run_->notes[room_]; }

  SimulatedServer* server_;
  RoomId room_{};
  MatchSetup setup_;
  WaitingCommands commands_;
};

// Starting and stopping

SimulatedServer::SimulatedServer(FleetWorld& world, const Address& address, std::uint64_t seed)
    : world_(&world),
      address_(address),
      entropy_(seed),
      game_(std::make_shared<GameDescription>(describe(*world.config.game))),
      disk_(std::make_unique<SimulatedDisk>(seed)) {
  world.simulator.attach(address, *this);
  start();
}

SimulatedServer::~SimulatedServer() = default;

void SimulatedServer::start() {
  kill();
  started_at_ = now();
  folder_ = or_throw(DataFolder::open(*disk_, "/data"));
  HostConfig config = world_->config;
  const StorageSettings settings{.ring_bytes = 128 << 10,
                                 .posts_results = true,
                                 .spectator_delay = config.rooms.spectator_delay,
                                 .in_fleet = true};
  Recovered recovered = or_throw(recover(*folder_, {&game_, 1}, settings, silent_log()));
  run_ = std::make_unique<Run>();
  Run& run = *run_;
  run.journal = std::move(recovered.journal);
  run.ring = *run.journal->add_ring();
  run.journal->on_queued = [this, &run] {
    run.flush_at = std::min(run.flush_at, now() + journal_delay);
  };
  run.posts.emplace(results(), silent_log());
  run.fleet.emplace(FleetParts{
      .addresses = {address_},
      .orphan_time = config.rooms.seat_grace,
      .rooms = *this,
      .journal = *run.journal,
      .folder = *folder_,
      .log = silent_log(),
      .entropy = entropy_,
      .now = [this] { return now(); },
      .post = [&run](std::function<void()> job) { run.jobs.push_back(std::move(job)); }});

  config.admission.advertised = {address_};
  config.observe = [this](const std::string& room) {
    return world_->simulator.record().observe(room, std::make_unique<Observer>(*this, room));
  };
  config.listener.find_outcome = [this](const OutcomeQuery& query) {
    return journal().store().find_outcome(query);
  };
  config.listener.look_elsewhere = [this](const Admission& client) { fleet().refer(client); };
  run.host.emplace(std::move(config), entropy_, static_cast<DatagramSink&>(*this));
  recover_rooms(recovered);
}

void SimulatedServer::recover_rooms(Recovered& recovered) {
  Replicator& replicator = fleet().replicator();
  for (const RecoveredRoom& room : recovered.rooms) {
    replicator.recover(
        room.checkpoint.room, game_, true, [this, &replicator, checkpoint = room.checkpoint] {
          const Expected<> resumed = resume(game_, checkpoint, 0);
          if (!resumed)
            replicator.record("", game_,
                              room_event::MatchSetAside{checkpoint.room.setup.id,
                                                        checkpoint.last_tick(), resumed.error()});
        });
  }
  for (const StrandedRoom& room : recovered.stranded) {
    replicator.recover(room.room, game_, false, [this, &replicator, aside = room.aside] {
      replicator.record("", game_, aside);
    });
  }
}

void SimulatedServer::kill() {
  if (run_ && run_->trip && run_->trip->outcomes.empty())
    stray_batches_.emplace(run_->trip->ends, std::move(run_->trip->batch));
  run_.reset();
  frozen_until_ = {};
}

void SimulatedServer::cut_power() {
  kill();
  disk_->cut_power();
}

void SimulatedServer::vanish() {
  kill();
  folder_.reset();
  disk_ = std::make_unique<SimulatedDisk>(entropy_.draw<std::uint64_t>());
}

void SimulatedServer::terminate() {
  if (!is_awake() || run_->suspend_at != never || run_->leave_at != never) return;
  run_->suspend_at = now() + drain_time;
  host().drain();
  fleet().drain();
}

void SimulatedServer::go_on_terminating() {
  Run& run = *run_;
  if (run.suspend_at != never &&
      (now() >= run.suspend_at || fleet().replicator().matches().empty())) {
    host().rooms().suspend(now());
    run.notes.clear();
    run.suspend_at = never;
    run.leave_at = now() + delivery_time;
  }
  if (now() >= run.leave_at) {
    run.leave_at = never;
    fleet().leave([&run] { run.has_left = true; });
  }
  if (!run.has_left) return;
  run.host.reset();
  journal().close();
  kill();
}

Instant SimulatedServer::is_well_since() const {
  const bool is_leaving = run_ && (run_->suspend_at != never || run_->leave_at != never);
  return run_ && !is_leaving ? std::max({started_at_, frozen_until_, cut_from_store_until_})
                             : never;
}

Host& SimulatedServer::host() { return *run_->host; }
Fleet& SimulatedServer::fleet() { return *run_->fleet; }
Journal& SimulatedServer::journal() { return *run_->journal; }
PostQueue& SimulatedServer::posts() { return *run_->posts; }

Expected<ReplayFile> SimulatedServer::verified_replay(MatchId match) const {
  return testing::verified_replay(*folder_, world_->config.game, match);
}

// Running

void SimulatedServer::send(const Address& to, Bytes datagram) {
  if (now() >= cut_from_clients_until_) world_->simulator.deliver(address_, to, datagram);
}

void SimulatedServer::receive(const Address& from, MutableBytes datagram) {
  if (run_ && now() >= cut_from_clients_until_)
    run_->unread.emplace_back(from, Buffer(datagram.begin(), datagram.end()));
}

Instant SimulatedServer::deadline() const {
  const Instant stray = stray_batches_.empty() ? never : stray_batches_.begin()->first;
  if (!run_) return stray;
  const Run& run = *run_;
  const Instant trip = run.trip ? run.trip->ends : never;
  const Instant own = run.jobs.empty() && run.unread.empty()
                          ? std::min({run.host->deadline(), run.fleet->deadline(), trip,
                                      run.flush_at, run.flush_all_at, run.suspend_at, run.leave_at})
                          : now();
  return std::min(stray, std::max(own, frozen_until_));
}

void SimulatedServer::advance() {
  if (now() < deadline()) return;
  while (!stray_batches_.empty() && stray_batches_.begin()->first <= now()) {
    const auto stray = stray_batches_.extract(stray_batches_.begin());
    for (const Transaction& transaction : stray.mapped())
      static_cast<void>(world_->store.run(transaction, now()));
  }
  if (!is_awake()) return;
  Run& run = *run_;
  for (auto& [from, datagram] : std::exchange(run.unread, {})) {
    if (const auto admission =
            host().receive(from, datagram, now(), world_->simulator.unix_seconds))
      host().admit(*admission, now());
  }
  host().advance(now());
  flush_journal();
  for (const std::function<void()>& job : std::exchange(run.jobs, {})) job();
  carry_batches();
  resume_those_that_stay();
  go_on_terminating();
}

void SimulatedServer::flush_journal() {
  Run& run = *run_;
  const bool is_all_due = now() >= run.flush_all_at || journal().is_filling();
  if (!is_all_due && now() < run.flush_at) return;
  run.flush_at = never;
  if (is_all_due) run.flush_all_at = now() + journal_interval;
  journal().flush(is_all_due ? MatchStore::Scope::all : MatchStore::Scope::urgent);
}

void SimulatedServer::carry_batches() {
  std::optional<Trip>& trip = run_->trip;
  const auto give_up = [&] {
    trip->outcomes.assign(trip->batch.size(), Error{ErrorCode::unreachable, "cut off"});
    trip->ends = now() + (entropy_.draw<std::uint8_t>() % 2 == 0 ? store_timeout : 1ms);
  };
  const bool is_cut_off = now() < std::max(cut_from_store_until_, world_->store_down_until);
  if (trip && now() >= trip->ends && trip->outcomes.empty()) {
    if (!is_cut_off) {
      for (const Transaction& transaction : trip->batch)
        trip->outcomes.push_back(world_->store.run(transaction, now()));
      trip->ends = now() + world_->store_delay;
    } else {
      if (!std::exchange(run_->was_cut_off, true) && entropy_.draw<std::uint8_t>() % 2 == 0)
        stray_batches_.emplace(std::max(cut_from_store_until_, world_->store_down_until) +
                                   1ms * entropy_.draw<std::uint8_t>(),
                               trip->batch);
      give_up();
    }
  } else if (trip && now() >= trip->ends) {
    if (is_cut_off && trip->outcomes.back()) return give_up();  // Only the answer is lost.
    run_->was_cut_off &= is_cut_off;
    fleet().store().finish_batch(std::exchange(trip, std::nullopt)->outcomes);
  }
  fleet().advance();
  if (std::vector<Transaction> batch = fleet().store().take_batch(); !batch.empty())
    trip = {std::move(batch), {}, now() + world_->store_delay};
}

// As LocalRooms

ServerListing SimulatedServer::listing() const {
  return {.builds = {fingerprint(game_->identity)},
          .rooms = static_cast<std::uint32_t>(run_->host->room_count()),
          .is_open = bool(run_->host->listener().check_space())};
}

LocalRooms::Presence SimulatedServer::presence(RoomId id) const {
  const auto notes = run_->notes.find(id);
  const bool has_notes = notes != run_->notes.end();
  const Room* const room = run_->host->rooms().peek(id);
  if (room == nullptr)
    return has_notes && notes->second.has_departed ? Presence::present : Presence::absent;
  if (!has_notes || !notes->second.is_provisional) return Presence::present;
  return room->phase() == RoomPhase::standing_by ? Presence::standing_by : Presence::preparing;
}

Expected<GameRef> SimulatedServer::check_room(const StoredRoom& room, Load /*promised*/) const {
  if (auto allowed = run_->host->listener().check_new_room(room.record.name); !allowed)
    return allowed.error();
  if (presence(room.record.id) != Presence::absent) return name_is_taken();
  return game_;
}

Expected<> SimulatedServer::resume(const GameRef& /*game*/, Checkpoint checkpoint,
                                   std::size_t /*memory*/) {
  const RoomId id = checkpoint.room.id;
  const bool takes_over = !checkpoint.is_provisional && presence(id) == Presence::standing_by;
  run_->notes[id] = {.match = checkpoint.room.setup.id,
                     .is_provisional = checkpoint.is_provisional};
  if (!takes_over) return host().resume_room(std::move(checkpoint), now());
  host().rooms().find(id)->take_over(std::move(checkpoint), now());
  return {};
}

void SimulatedServer::set_fallbacks(RoomId id, std::vector<ServerAddresses> servers) {
  run_->notes[id].fallbacks = servers;
  if (Room* const room = host().rooms().find(id)) room->set_fallbacks(std::move(servers), now());
}

void SimulatedServer::depart(RoomId id, const ServerAddresses& server) {
  run_->notes[id].is_moving = true;
  if (Room* const room = host().rooms().find(id)) room->depart(server, now());
}

std::optional<Baton> SimulatedServer::baton(RoomId id) const {
  const Run::RoomNotes& notes = run_->notes[id];
  return notes.has_departed && notes.is_moving ? std::optional(notes.baton) : std::nullopt;
}

void SimulatedServer::stay(RoomId id, bool in_new_epoch) {
  Run::RoomNotes& notes = run_->notes[id];
  if (!std::exchange(notes.is_moving, false) || !in_new_epoch) return;
  RoomRecord record = journal().checkpoint_of(notes.match)->checkpoint.room;
  record.setup.begin_epoch();
  fleet().replicator().record(record.name, game_, room_event::RoomChanged{record});
}

void SimulatedServer::resume_those_that_stay() {
  for (auto& [id, notes] : run_->notes) {
    if (!notes.has_departed || notes.is_moving) continue;
    notes.has_departed = false;
    Checkpoint checkpoint = journal().checkpoint_of(notes.match)->checkpoint;
    checkpoint.commands = notes.baton.commands;
    if (!host().resume_room(std::move(checkpoint), now()))
      throw std::runtime_error("its name is taken");
    host().rooms().find(id)->set_fallbacks(notes.fallbacks, now());
  }
}

void SimulatedServer::let_go(RoomId id) {
  host().rooms().remove(id, now());
  run_->notes.erase(id);
}

void SimulatedServer::act(RoomId id, RoomAction action, std::function<void(Expected<>)> done) {
  Room* const room = host().rooms().find(id);
  done(room != nullptr ? room->act(action, now()) : no_such_room());
}

}  // namespace backstep::testing
