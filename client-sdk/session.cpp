#include <backstep/client/session.hpp>

#include "client-sdk/live_driver.hpp"
#include "client-sdk/replay_driver.hpp"

namespace backstep {
namespace {

std::unique_ptr<SessionDriver> make_driver(const BackstepGame& game, ClientOptions options) {
  if (!options.replay.empty()) return std::make_unique<ReplayDriver>(game, std::move(options));
  return std::make_unique<LiveDriver>(game, std::move(options));
}

}  // namespace

Session::Session(const BackstepGame& game, ClientOptions options)
    : driver_(make_driver(game, std::move(options))) {}
Session::Session(Session&&) noexcept = default;
Session& Session::operator=(Session&&) noexcept = default;
Session::~Session() = default;

void Session::update(InputSource& inputs) {
  driver_->update(std::chrono::steady_clock::now(), &inputs);
}
void Session::update() { driver_->update(std::chrono::steady_clock::now(), nullptr); }
void Session::leave() { driver_->leave(); }
void Session::set_input_delay(std::optional<std::uint32_t> ticks) {
  driver_->set_input_delay(ticks);
}
void Session::set_impairment(const Impairment& impairment) { driver_->set_impairment(impairment); }
void Session::corrupt(Tick tick, std::uint64_t seed) { driver_->corrupt(tick, seed); }

void Session::submit(Bytes input, std::size_t local_player) {
  ClientCore* const core = driver_->core();
  if (core != nullptr && local_player < Ticket::max_seat_count &&
      input.size() == core->game().table().input_size) {
    core->submit(local_player, input);
  }
}

Expected<CommandId> Session::send(Seat seat, Bytes command) {
  if (driver_->core() == nullptr) return Error{ErrorCode::refused, "the client is not connected"};
  return driver_->core()->send(seat, command);
}

bool Session::play_bot(Seat seat, Tick tick, std::uint64_t seed, MutableBytes input) {
  return ask(driver_->core(),
             [&](ClientCore& core) { return core.play_bot(seat, tick, seed, input); });
}

void Session::rematch() {
  if (driver_->core() != nullptr) driver_->core()->rematch();
}

ClientStatus Session::status() const { return driver_->status(); }

bool Session::playing() const {
  const ClientStatus now = status();
  return now == ClientStatus::playing || now == ClientStatus::held ||
         now == ClientStatus::reconnecting;
}

const Error* Session::error() const { return driver_->error(); }

std::optional<Corruption> Session::corruption() const {
  return ask(ask(driver_->core(), &ClientCore::follower), &Follower::corruption);
}

std::span<const Seat> Session::seats() const { return ask(driver_->core(), &ClientCore::seats); }
const MatchEnd* Session::match_end() const { return driver_->match_end(); }
bool Session::settled() const { return driver_->settled(); }
float Session::blend() const { return static_cast<float>(driver_->blend()); }
std::span<const RawEvent> Session::raw_events() const { return driver_->events(); }
std::span<const Receipt> Session::receipts() const {
  return ask(driver_->core(), &ClientCore::receipts);
}
Correction Session::correction() const { return driver_->correction(); }
ClientStats Session::stats() const { return ask(driver_->core(), &ClientCore::stats); }

Playback* Session::playback() { return driver_->playback(); }
const Playback* Session::playback() const { return driver_->playback(); }
Recording Session::recording() const { return driver_->recording(); }

bool Session::has_state() const { return driver_->match() != nullptr; }
Tick Session::tick() const { return driver_->tick(); }
Tick Session::confirmed_tick() const { return ask(driver_->match(), &Match::tick); }
std::uint64_t Session::confirmed_hash() const { return ask(driver_->match(), &Match::hash); }
Buffer Session::saved_game() const { return ask(driver_->core(), &ClientCore::saved_game); }

const void* Session::instance() const {
  return ask(driver_->match(), [](const Match& match) { return match.instance().native(); });
}

const void* Session::flat_state(Tick tick) const { return driver_->flat_state(tick); }

Bytes Session::saved_state(Tick tick) const {
  const std::optional<Bytes> kept =
      ask(driver_->match(), [tick](const Match& match) { return match.history().find(tick); });
  return kept ? view_snapshot(*kept)->state : Bytes{};
}

}  // namespace backstep
