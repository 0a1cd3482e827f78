#include <mutex>

#include <backstep/client/session.hpp>

#include "client-sdk/drivers/live_driver.hpp"
#include "client-sdk/drivers/replay_driver.hpp"
#include "client-sdk/drivers/session_logger.hpp"
#include "client-sdk/recording/history.hpp"

namespace backstep {
namespace {

std::unique_ptr<SessionDriver> make_driver(const BackstepGame& game, ClientOptions options) {
  if (options.history < Duration{} || options.history > History::max_length) {
    return std::make_unique<ReplayDriver>(
        nullptr, Error{ErrorCode::limit_exceeded, "`history` must be from zero to ten minutes"});
  }
  if (!options.replay.empty()) return std::make_unique<ReplayDriver>(game, std::move(options));
  return std::make_unique<LiveDriver>(game, std::move(options));
}

Error no_history() {
  return {ErrorCode::not_found, "the client keeps no history: set `history` in its options"};
}

/// Holds a flag up for a scope, however that is left.
class ScopedFlag {
 public:
  explicit ScopedFlag(bool& flag) : flag_(&flag) { flag = true; }
  ScopedFlag(const ScopedFlag&) = delete;
  ScopedFlag& operator=(const ScopedFlag&) = delete;
  ~ScopedFlag() { *flag_ = false; }

 private:
  bool* flag_;
};

}  // namespace

/// The driver, behind the lock that lets keep_alive() come from another thread. The lock is
/// recursive, since the game may ask the session things while the session asks it for an input.
class Session::Engine {
 public:
  /// The driver, locked for as long as this lives.
  struct Access {
    SessionDriver* operator->() const { return driver; }

    std::unique_lock<std::recursive_mutex> lock;
    SessionDriver* driver;
  };

  Engine(const BackstepGame& game, ClientOptions options) : logger_(options.log) {
    const Duration length = options.history;
    auto& listener = options.play.on_confirmed;
    if (length > Duration{}) {
      listener = [this, next = std::move(listener)](const ConfirmedTick& confirmed) {
        history_->note_confirmed(driver_->setup(), driver_->match()->instance().data(), confirmed);
        if (next) next(confirmed);
      };
    }
    driver_ = make_driver(game, std::move(options));
    if (length > Duration{} && driver_->game())
      history_ = std::make_unique<History>(driver_->game(), length);
  }
  explicit Engine(std::unique_ptr<SessionDriver> driver)
      : driver_(std::move(driver)), logger_({}) {}

  Access driver() { return {std::unique_lock(mutex_), driver_.get()}; }
  /// Null if none is kept. keep_alive() never touches it.
  History* history() { return history_.get(); }

  void update(InputSource* inputs) {
    const std::scoped_lock lock(mutex_);
    if (updating_) return;
    const ScopedFlag updating(updating_);
    driver_->update(std::chrono::steady_clock::now(), inputs);
    logger_.log_changes(*driver_);
  }

  void keep_alive() {
    const std::unique_lock lock(mutex_, std::try_to_lock);
    if (lock && !updating_) driver_->keep_alive(std::chrono::steady_clock::now());
  }

 private:
  std::recursive_mutex mutex_;
  bool updating_ = false;
  std::unique_ptr<SessionDriver> driver_;
  std::unique_ptr<History> history_;
  SessionLogger logger_;
};

Session::Session(const BackstepGame& game, ClientOptions options)
    : engine_(std::make_unique<Engine>(game, std::move(options))) {}
Session::Session(std::unique_ptr<Engine> engine) : engine_(std::move(engine)) {}
Session::Session(Session&&) noexcept = default;
Session& Session::operator=(Session&&) noexcept = default;
Session::~Session() = default;

void Session::update(InputSource& inputs) { engine_->update(&inputs); }
void Session::update() { engine_->update(nullptr); }
void Session::keep_alive() { engine_->keep_alive(); }
void Session::rematch() { engine_->driver()->rematch(); }
void Session::leave() { engine_->driver()->leave(); }
void Session::set_input_delay(std::optional<std::uint32_t> ticks) {
  engine_->driver()->set_input_delay(ticks);
}
void Session::set_impairment(const Impairment& impairment) {
  engine_->driver()->set_impairment(impairment);
}
void Session::corrupt(Tick tick, std::uint64_t seed) { engine_->driver()->corrupt(tick, seed); }

void Session::submit(Bytes input, std::size_t local_player) {
  const Engine::Access driver = engine_->driver();
  ClientCore* const core = driver->core();
  if (core != nullptr && local_player < Ticket::max_seat_count &&
      input.size() == core->game().table().input_size) {
    core->submit(local_player, input);
  }
}

Expected<CommandId> Session::send(Seat seat, Bytes command) {
  const Engine::Access driver = engine_->driver();
  if (driver->core() == nullptr) return Error{ErrorCode::refused, "the client is not connected"};
  return driver->core()->send(seat, command);
}

Expected<> Session::send_message(Bytes payload, std::span<const PlayerId> to) {
  return engine_->driver()->send_message(payload, to);
}

bool Session::play_bot(Seat seat, Tick tick, std::uint64_t seed, MutableBytes input) {
  return ask(engine_->driver()->core(), [&](ClientCore& core) {
    const BackstepGame& game = core.game().table();
    return seat.index < game.max_players && input.size() >= game.input_size &&
           core.play_bot(seat, tick, seed, input);
  });
}

ClientStatus Session::status() const { return engine_->driver()->status(); }

bool Session::playing() const {
  const ClientStatus now = status();
  return now == ClientStatus::playing || now == ClientStatus::held ||
         now == ClientStatus::reconnecting;
}

const Error* Session::error() const { return engine_->driver()->error(); }

const Mismatch* Session::mismatch() const {
  return ask(engine_->driver()->core(), &ClientCore::mismatch);
}

std::optional<Corruption> Session::corruption() const { return engine_->driver()->corruption(); }

std::span<const Seat> Session::seats() const {
  return ask(engine_->driver()->core(), &ClientCore::seats);
}
std::optional<PlayerId> Session::player() const {
  return ask(engine_->driver()->core(), &ClientCore::player);
}
std::optional<std::uint64_t> Session::match_id() const {
  const std::optional<MatchId> id = engine_->driver()->match_id();
  return id ? std::optional(static_cast<std::uint64_t>(*id)) : std::nullopt;
}
std::span<const RoomMember> Session::members() const {
  return ask(engine_->driver()->core(), &ClientCore::members);
}
std::size_t Session::spectator_count() const {
  return ask(engine_->driver()->core(), &ClientCore::spectators);
}
std::span<const RoomMessage> Session::messages() const {
  return ask(engine_->driver()->core(), &ClientCore::messages);
}
const MatchEnd* Session::match_end() const { return engine_->driver()->match_end(); }
bool Session::settled() const { return engine_->driver()->settled(); }
float Session::blend() const { return static_cast<float>(engine_->driver()->blend()); }
std::span<const RawEvent> Session::raw_events() const { return engine_->driver()->events(); }
std::span<const Receipt> Session::receipts() const {
  return ask(engine_->driver()->core(), &ClientCore::receipts);
}
Correction Session::correction() const { return engine_->driver()->correction(); }
std::optional<RawRevision> Session::raw_revision() const {
  return ask(engine_->driver()->core(), &ClientCore::revision);
}
ClientStats Session::stats() const { return ask(engine_->driver()->core(), &ClientCore::stats); }

std::optional<TickRange> Session::history() const {
  return ask(engine_->history(), &History::range);
}

Expected<RawPastTick> Session::raw_past(Tick tick) {
  History* const history = engine_->history();
  return history != nullptr ? history->read(tick) : no_history();
}

Session Session::instant_replay(Tick first, Tick last) {
  History* const history = engine_->history();
  const Expected<Buffer> file = history != nullptr ? history->encode({first, last}) : no_history();
  return Session(
      std::make_unique<Engine>(std::make_unique<ReplayDriver>(engine_->driver()->game(), file)));
}

Playback* Session::playback() { return engine_->driver()->playback(); }
const Playback* Session::playback() const { return engine_->driver()->playback(); }
Recording Session::recording() const {
  return ask(engine_->driver()->recording().get(), std::identity{});
}

bool Session::has_state() const { return engine_->driver()->match() != nullptr; }
Tick Session::tick() const { return engine_->driver()->tick(); }
Tick Session::confirmed_tick() const { return ask(engine_->driver()->match(), &Match::tick); }
std::uint64_t Session::confirmed_hash() const {
  return ask(engine_->driver()->match(), &Match::hash);
}
Buffer Session::saved_game() const { return engine_->driver()->saved_game(); }

const void* Session::instance() const {
  return ask(engine_->driver()->match(),
             [](const Match& match) { return match.instance().native(); });
}

const void* Session::flat_state(Tick tick) const { return engine_->driver()->flat_state(tick); }

Bytes Session::saved_state(Tick tick) const {
  const std::optional<Bytes> kept = engine_->driver()->snapshot(tick);
  return kept ? view_snapshot(*kept)->state : Bytes{};
}

}  // namespace backstep
