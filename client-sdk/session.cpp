#include <backstep/client/session.hpp>

#include "client-sdk/session_driver.hpp"

namespace backstep {
namespace {

/// What `get` says of something that may not exist yet; a default value if it does not.
template <class T, class Get>
auto ask(T* subject, Get get) {
  using Answer = std::remove_cvref_t<std::invoke_result_t<Get, T&>>;
  return subject != nullptr ? Answer(std::invoke(get, *subject)) : Answer{};
}

const Predictor* predictor_of(const ClientCore* core) {
  return ask(ask(core, &ClientCore::follower),
             [](const Follower& follower) { return &follower.predictor(); });
}

const Match* match_of(const ClientCore* core) {
  return ask(predictor_of(core), [](const Predictor& predictor) { return &predictor.match(); });
}

}  // namespace

Session::Session(const BackstepGame& game, ClientOptions options)
    : driver_(std::make_unique<Driver>(game, std::move(options))) {}
Session::Session(Session&&) noexcept = default;
Session& Session::operator=(Session&&) noexcept = default;
Session::~Session() = default;

void Session::update(InputSource& inputs) { driver_->update(&inputs); }
void Session::update() { driver_->update(nullptr); }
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

ClientStatus Session::status() const {
  if (driver_->core() != nullptr) return driver_->core()->status();
  return driver_->error() ? ClientStatus::closed : ClientStatus::connecting;
}

bool Session::playing() const {
  const ClientStatus now = status();
  return now == ClientStatus::playing || now == ClientStatus::held ||
         now == ClientStatus::reconnecting;
}

const Error* Session::error() const { return driver_->error() ? &*driver_->error() : nullptr; }

std::optional<Corruption> Session::corruption() const {
  return ask(ask(driver_->core(), &ClientCore::follower), &Follower::corruption);
}

std::span<const Seat> Session::seats() const { return ask(driver_->core(), &ClientCore::seats); }
const MatchEnd* Session::match_end() const { return ask(driver_->core(), &ClientCore::end); }
bool Session::settled() const { return ask(driver_->core(), &ClientCore::settled); }
float Session::blend() const {
  return static_cast<float>(ask(driver_->core(), &ClientCore::blend));
}
std::span<const RawEvent> Session::raw_events() const {
  return ask(driver_->core(), &ClientCore::events);
}
std::span<const Receipt> Session::receipts() const {
  return ask(driver_->core(), &ClientCore::receipts);
}
Correction Session::correction() const { return ask(driver_->core(), &ClientCore::correction); }
ClientStats Session::stats() const { return ask(driver_->core(), &ClientCore::stats); }

bool Session::has_state() const { return match_of(driver_->core()) != nullptr; }
Tick Session::tick() const { return ask(predictor_of(driver_->core()), &Predictor::head); }
Tick Session::confirmed_tick() const { return ask(match_of(driver_->core()), &Match::tick); }
std::uint64_t Session::confirmed_hash() const {
  return ask(match_of(driver_->core()), &Match::hash);
}
Bytes Session::snapshot() const { return ask(match_of(driver_->core()), &Match::snapshot); }

const void* Session::instance() const {
  return ask(match_of(driver_->core()),
             [](const Match& match) { return match.instance().native(); });
}

const void* Session::flat_state(Tick tick) const {
  return ask(predictor_of(driver_->core()),
             [tick](const Predictor& predictor) { return predictor.flat_state(tick); });
}

Bytes Session::saved_state(Tick tick) const {
  const std::optional<Bytes> kept = ask(
      match_of(driver_->core()), [tick](const Match& match) { return match.history().find(tick); });
  return kept ? view_snapshot(*kept)->state : Bytes{};
}

}  // namespace backstep
