#include "client-sdk/live_driver.hpp"

#include "client-sdk/offline_room.hpp"
#include "protocol/prefetch.hpp"

namespace backstep {
namespace {

/// A flood of datagrams must not keep a frame from ending.
constexpr int max_datagrams_per_update = 8192;

Instant read_clock() { return std::chrono::steady_clock::now(); }

}  // namespace

LiveDriver::LiveDriver(const BackstepGame& game, ClientOptions options, Entropy& entropy)
    : options_(std::move(options)), entropy_(&entropy) {
  LiveDriver::set_impairment(options_.impairment);
  if (const Expected<> opened = open(game); !opened) error_ = opened.error();
}

Expected<> LiveDriver::open(const BackstepGame& game) {
  Expected<GameHandle> loaded = LoadedGame::open(game, options_.data_folder);
  if (!loaded) return loaded.error();
  game_ = *std::move(loaded);
  Expected<std::unique_ptr<Carrier>> carrier = choose_carrier();
  if (!carrier) return carrier.error();
  carrier_ = *std::move(carrier);
  if (!options_.record_to.empty()) start_recording();
  return {};
}

Expected<std::unique_ptr<Carrier>> LiveDriver::choose_carrier() {
  if (options_.offline) {
    if (!options_.server.empty() || !options_.token.empty() || options_.transport) {
      return Error{ErrorCode::invalid_argument,
                   "a client that plays `offline` takes no `server`, `token` or `transport`"};
    }
    Expected<std::unique_ptr<OfflineRoom>> room = OfflineRoom::create(game_, options_, *entropy_);
    if (!room) return room.error();
    room_ = room->get();
    return {*std::move(room)};
  }
  if (!options_.transport) return make_udp_carrier(options_.server);
  if (!options_.server.empty()) {
    return Error{ErrorCode::invalid_argument,
                 "a client with a `transport` takes no `server`: the transport knows where it is"};
  }
  return make_carrier(options_.transport);
}

void LiveDriver::start_recording() {
  recorder_ = std::make_unique<Recorder>(game_->identity(), options_.room, options_.record_to);
  auto& listener = options_.play.on_confirmed;
  listener = [this, next = std::move(listener)](const ConfirmedTick& confirmed) {
    recorder_->note_confirmed(*core_->match(), confirmed);
    if (next) next(confirmed);
  };
}

Expected<> LiveDriver::connect() {
  const std::optional<Carrier::Addresses> found = carrier_->find_server();
  if (!found) return {};
  if (!*found) return found->error();
  Expected<Destination> destination = make_destination(options_, **found, *entropy_);
  if (!destination) return destination.error();
  core_.emplace(game_, *std::move(destination), std::move(options_.play), *entropy_,
                static_cast<DatagramSink&>(*this), now_);
  return {};
}

void LiveDriver::update(Instant now, InputSource* inputs) {
  // A game draws between updates, and so leaves nothing of the client in the cache.
  prefetch(&core_, &core_ + 1);
  now_ = room_ != nullptr ? room_->begin_frame(now) : now;
  if (!core_ && !error_) {
    if (const Expected<> connected = connect(); !connected) error_ = connected.error();
  }
  if (!core_) return;
  receive_all();
  const Instant began = read_clock();
  core_->update(now_, inputs);
  core_->note_update_time(read_clock() - began);
  release_sent();
  if (room_ != nullptr && !core_->error()) room_->end_frame();
  if (recorder_ && core_->end() != nullptr) recorder_->note_end(*core_->end());
}

void LiveDriver::keep_alive(Instant now) {
  // Offline, nobody is waiting. Before the first update, nothing has begun that could lapse.
  if (room_ != nullptr || !core_) return;
  now_ = now;
  receive_all();
  core_->keep_alive(now_);
  release_sent();
}

void LiveDriver::receive_all() {
  for (int i = 0; i < max_datagrams_per_update; ++i) {
    const std::optional<Datagram> datagram = carrier_->receive();
    if (!datagram) break;
    if (impaired_) {
      impaired_->down.push(datagram->address, datagram->bytes, now_);
    } else {
      core_->receive(datagram->address, datagram->bytes, now_);
    }
  }
  if (!impaired_) return;
  while (const std::optional<Datagram> datagram = impaired_->down.pop(now_)) {
    core_->receive(datagram->address, datagram->bytes, now_);
  }
}

void LiveDriver::send(const Address& to, Bytes datagram) {
  if (impaired_) return impaired_->up.push(to, datagram, now_);
  carrier_->send(to, datagram);
}

void LiveDriver::release_sent() {
  if (!impaired_) return;
  // A farewell cannot wait for a later update, which may never come.
  const Instant until = core_->error() ? never : now_;
  while (const std::optional<Datagram> datagram = impaired_->up.pop(until)) {
    carrier_->send(datagram->address, datagram->bytes);
  }
}

void LiveDriver::rematch() {
  if (status() != ClientStatus::finished) return;
  core_->rematch();
  if (room_ != nullptr) room_->rematch(core_->match()->id);
}

void LiveDriver::leave() {
  if (LiveDriver::error() != nullptr)
    return;  // Not even a transport that threw last time is called again.
  if (core_) {
    core_->leave(now_);
    release_sent();
  } else {
    error_ = {ErrorCode::closed, "the player has left"};
  }
}

ClientStatus LiveDriver::status() const {
  if (core_) return core_->status();
  return error_ ? ClientStatus::closed : ClientStatus::connecting;
}

const Error* LiveDriver::error() const {
  const std::optional<Error>& error = core_ ? core_->error() : error_;
  if (!error) return nullptr;
  return room_ != nullptr && room_->failure() ? &*room_->failure() : &*error;
}

const MatchEnd* LiveDriver::match_end() const {
  const MatchEnd* const end = ask(logic(), &ClientCore::end);
  if (end == nullptr) return nullptr;
  if (ended_match_ != core_->match()->id) end_ = *end;
  ended_match_ = core_->match()->id;
  return &end_;
}

const Predictor* LiveDriver::predictor() const {
  const Follower* const follower = ask(logic(), &ClientCore::follower);
  return follower != nullptr ? &follower->predictor() : nullptr;
}

const Match* LiveDriver::match() const {
  return ask(predictor(), [](const Predictor& predictor) { return &predictor.match(); });
}

const void* LiveDriver::flat_state(Tick tick) const {
  return ask(predictor(),
             [tick](const Predictor& predictor) { return predictor.flat_state(tick); });
}

std::optional<Bytes> LiveDriver::snapshot(Tick tick) const {
  return ask(predictor(), [tick](const Predictor& predictor) { return predictor.snapshot(tick); });
}

void LiveDriver::set_impairment(const Impairment& impairment) {
  if (impaired_) {
    impaired_->up.set(impairment);
    impaired_->down.set(impairment);
  } else if (impairment != Impairment{}) {
    impaired_ = std::make_unique<Impaired>(Impaired{{impairment, entropy_->draw<std::uint64_t>()},
                                                    {impairment, entropy_->draw<std::uint64_t>()}});
  }
}

void LiveDriver::set_input_delay(std::optional<std::uint32_t> ticks) {
  if (core_) return core_->set_input_delay(ticks);
  options_.play.input_delay = ticks;
}

void LiveDriver::corrupt(Tick tick, std::uint64_t seed) {
  if (core_) return core_->corrupt(tick, seed);
  options_.play.corruption = {tick, seed};
}

}  // namespace backstep
