#include "server/runtime/worker/worker.hpp"

#include <sys/prctl.h>

#include "replay/saved_game.hpp"
#include "server/runtime/worker/watched_game.hpp"

namespace backstep {
namespace {

using namespace std::chrono_literals;

/// A flood can put a deadline off by this many datagrams or orders, and no more.
constexpr std::size_t max_datagrams_per_turn = 32 * BatchSocket::batch_size;
constexpr std::size_t max_orders_per_turn = 256;

/// While turns bring this many datagrams on average, more are surely coming, and being woken for
/// them would be a waste. Orders are then looked for by the clock.
constexpr double busy_turn = 3;
constexpr Duration order_interval = 4ms;

constexpr Duration housekeeping_interval = 100ms;
constexpr Duration sample_interval = 1s;

/// So that a few rooms with slow data, starts or checkpoints keep no other waiting.
constexpr std::size_t loader_threads = 8;
constexpr std::size_t resumer_threads = 4;
static_assert(1 + loader_threads + resumer_threads <= Vitals::max_threads);

/// A room has few jobs out at once, so this is hardly reached; if it is, the worker does the job.
constexpr std::size_t max_jobs = 1 << 16;

RoomInfo describe(const Room& room) {
  RoomInfo info{.name = room.name()};
  if (const HostedMatch* const match = room.match()) {
    using enum RoomInfo::Phase;
    info.phase = match->end() ? ended : match->started() ? playing : waiting;
    info.match = std::uint64_t(match->setup().id);
    info.tick = match->match().tick();
  }
  for (const Seating::Holder& holder : room.membership().seating().holders()) {
    for (const Seat seat : holder.seats) {
      info.players.push_back({holder.player, seat, holder.forfeit_at == never});
    }
  }
  std::ranges::sort(info.players, {}, &RoomInfo::Player::seat);
  info.spectators =
      std::ranges::count(room.membership().members(), Audience::spectator, &Member::audience);
  return info;
}

}  // namespace

// Starting and stopping

Worker::Worker(const order::Setup& setup, const BackstepGame& table, const GameHandle& game,
               MessagePipe& pipe, WorkerResources resources)
    : table_(table),
      game_(game),
      is_process_(setup.is_process),
      batch_window_(setup.batch_window),
      pipe_(&pipe),
      resources_(std::move(resources)),
      vitals_(&vitals_in(*resources_.vitals)),
      socket_(std::in_place, std::move(resources_.socket), setup.address),
      shared_{pipe, *vitals_, resources_.ring->buffer(), table.tick_rate},
      loaders_("backstep-load", max_jobs, setup.is_for_one_room ? 1 : loader_threads,
               [this](const char* name) {
                 become_background_thread(name);
                 watch_thread(watched_threads_++);
               }),
      // Players are waiting for these, so they give way to nobody.
      resumers_("backstep-resume", max_jobs, setup.is_for_one_room ? 1 : resumer_threads,
                [this](const char* name) {
                  name_thread(name);
                  watch_thread(watched_threads_++);
                }),
      compressor_("backstep-pack", max_jobs),
      rooms_(room_config(setup), system_entropy(), *socket_) {
  watch_thread(0);
}

Worker::~Worker() {
  socket_.reset();
  loaders_.finish();
  resumers_.finish();
}

void Worker::watch_thread(std::size_t thread) {
  // A thread's crash takes the supervisor with it, so the next run has to be told whose it was.
  set_thread_watch({&table_, &vitals_->threads[thread],
                    is_process_ ? nullptr : &resources_.ring->running(thread)});
}

Executor Worker::executor_for(JobThread& threads, std::optional<std::string> strand) {
  return [&threads, strand = std::move(strand)](std::function<void()> job) {
    const auto shared = std::make_shared<std::function<void()>>(std::move(job));
    auto for_this_room = [shared, room = thread_watch().note->room.load()] {
      thread_watch().note->room = room;
      (*shared)();
    };
    if (!threads.post(std::move(for_this_room), strand)) (*shared)();
  };
}

RoomSet::Config Worker::room_config(const order::Setup& setup) {
  return {
      .game = game_,
      .settings = setup.rooms,
      .executors = {
          .loading = [this](const std::string& options) { return executor_for(loaders_, options); },
          .starting = executor_for(loaders_),
          .resuming = executor_for(resumers_),
          .compressing =
              [this](const std::function<void()>& job) {
                if (!compressor_.post(job)) job();
              }},
      .worker = setup.number,
      .distrusts_neighbours = true,
      .serving = &vitals_->threads[0].room};
}

// Turns

void Worker::run() {
  ::prctl(PR_SET_TIMERSLACK, 1);  // Or else each sleep may last 50 µs too long.
  for (double mean_turn = 0; !is_finished_;) {
    std::array awaited{pipe_->awaited(), socket_->awaited()};
    if (mean_turn < busy_turn) wait_for_any(awaited, std::min(rooms_.deadline(), housekeeping_at_));
    const bool has_orders =
        mean_turn < busy_turn ? awaited[0].revents != 0 : turn_began_ >= read_orders_at_;
    mean_turn += (static_cast<double>(take_turn(has_orders)) - mean_turn) / 16;
  }
  publish_metrics();
  pipe_->await_sent();
}

std::size_t Worker::take_turn(bool has_orders) {
  std::this_thread::sleep_until(turn_began_ + batch_window_);
  vitals_->turns.store(vitals_->turns.load(std::memory_order_relaxed) + 1,
                       std::memory_order_relaxed);
  Instant now = turn_began_ = steady_now();
  if (has_orders) take_orders(now);
  const std::size_t received = receive(now);
  if (now >= housekeeping_at_) do_housekeeping(now);
  rooms_.advance(now);
  remove_departed(now);
  socket_->flush();
  return received;
}

std::size_t Worker::receive(Instant& now) {
  std::size_t received = 0;
  // The clock is read before the socket, so all that arrived by `now` is in when a tick is sealed.
  for (;; now = steady_now()) {
    const std::span<const Datagram> batch = socket_->receive();
    for (std::size_t i = 0; i < batch.size(); ++i) {
      if (i + 1 < batch.size()) rooms_.expect(batch[i + 1].bytes);
      rooms_.receive(batch[i].address, batch[i].bytes, now);
    }
    received += batch.size();
    if (batch.size() < BatchSocket::batch_size || received >= max_datagrams_per_turn)
      return received;
  }
}

void Worker::remove_departed(Instant now) {
  for (const RoomId room : shared_.departed) rooms_.remove(room, now);
  shared_.departed.clear();
}

void Worker::do_housekeeping(Instant now) {
  housekeeping_at_ = now + housekeeping_interval;
  if (now < sample_at_) return;
  sample_at_ = now + sample_interval;
  rooms_.each_room([this](const Room& room) {
    for (const auto& member : room.membership().members()) {
      if (member->ready()) shared_.metrics.round_trip.add(member->connection().round_trip());
    }
  });
  publish_metrics();
  if (is_process_) resources_.ring->evict();
}

void Worker::publish_metrics() {
  shared_.metrics.host = rooms_.counters();
  shared_.metrics.traffic = socket_->traffic();
  vitals_->publish(shared_.metrics);
  std::uint64_t in_play = 0;
  rooms_.each_room(
      [&in_play](const Room& room) { in_play += room.membership().in_play() ? 1 : 0; });
  vitals_->rooms_in_play = in_play;
}

// Orders

void Worker::take_orders(Instant now) {
  pipe_->flush();
  const auto dispatch = [&](auto& order) {
    if constexpr (requires { this->carry_out(order, now); }) carry_out(order, now);
  };
  for (std::size_t taken = 0; taken < max_orders_per_turn && !is_finished_; ++taken) {
    const std::optional<Buffer> message = pipe_->receive();
    if (!message) {
      read_orders_at_ = now + order_interval;
      if (pipe_->is_closed()) carry_out(order::Finish{}, now);
      return;
    }
    Order order = decode_order(*message).value();
    std::visit(dispatch, order);
  }
}

void Worker::carry_out(order::Open& open, Instant now) {
  if (!open.saved_game.empty()) {
    open.plan.load_save = [game = game_, file = std::move(open.saved_game)]() -> Expected<Buffer> {
      Expected<SavedGame> saved = load_saved_game(game, ReplayFile::from_bytes(file));
      if (!saved) return saved.error();
      return std::move(saved->snapshot);
    };
  }
  auto relay = std::make_unique<RoomRelay>(open.plan.room_id, shared_);
  rooms_.open(std::move(relay), open.name, std::move(open.plan), open.origin, now);
}

void Worker::carry_out(order::Resume& resume, Instant now) {
  auto relay = std::make_unique<RoomRelay>(resume.checkpoint.room.id, shared_);
  rooms_.resume(std::move(relay), std::move(resume.checkpoint), now);
}

void Worker::carry_out(const order::Admit& admit, Instant now) {
  const Room* const room = rooms_.peek(admit.room);
  if (room == nullptr) return;  // The supervisor is about to hear that it has gone.
  if (!room->holds_its_name() || room->is_too_late(admit.admission)) {
    return send(report::Declined{admit.room, admit.admission.serial, room->holds_its_name()});
  }
  rooms_.admit(admit.room, admit.admission, now);
}

void Worker::carry_out(const order::Stored& stored, Instant /*now*/) {
  if (const auto relay = shared_.relays.find(stored.room); relay != shared_.relays.end()) {
    relay->second->take_receipt(stored);
  }
}

void Worker::carry_out(const order::Act& act, Instant now) {
  Room* const room = rooms_.find(act.room);
  if (room == nullptr) return;
  const Expected<> done =
      steady_now() < act.expires ? room->act(act.action, now) : worker_is_stuck();
  send(report::Acted{act.room, done ? std::nullopt : std::optional(done.error())});
}

void Worker::carry_out(const order::Evict& evict, Instant now) {
  const Room* const room = rooms_.peek(evict.room);
  if (room == nullptr || !(evict.in_any_phase || has_live_match(room->phase()))) return;
  shared_.relays.at(evict.room)->evict();
  rooms_.remove(evict.room, now);
}

void Worker::carry_out(order::SetFallbacks& fallbacks, Instant now) {
  if (Room* const room = rooms_.find(fallbacks.room))
    room->set_fallbacks(std::move(fallbacks.servers), now);
}

void Worker::carry_out(order::Depart& depart, Instant now) {
  if (Room* const room = rooms_.find(depart.room)) room->depart(std::move(depart.server), now);
}

void Worker::carry_out(order::TakeOver& take_over, Instant now) {
  if (Room* const room = rooms_.find(take_over.checkpoint.room.id))
    room->take_over(std::move(take_over.checkpoint), now);
}

void Worker::carry_out(const order::Survey& survey, Instant /*now*/) {
  publish_metrics();
  report::Surveyed answer;
  if (survey.lists_rooms) {
    rooms_.each_room(
        [&answer](const Room& room) { answer.rooms.push_back({room.id(), describe(room)}); });
  }
  send(std::move(answer));
}

void Worker::carry_out(const order::Drain& /*drain*/, Instant /*now*/) { rooms_.drain(); }

void Worker::carry_out(const order::Finish& /*finish*/, Instant now) {
  is_finished_ = true;
  rooms_.drain();
  rooms_.suspend(now);
}

}  // namespace backstep
