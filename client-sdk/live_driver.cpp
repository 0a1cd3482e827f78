#include "client-sdk/live_driver.hpp"

namespace backstep {
namespace {

/// A flood of datagrams must not keep a frame from ending.
constexpr int max_datagrams_per_update = 8192;

Instant read_clock() { return std::chrono::steady_clock::now(); }

}  // namespace

LiveDriver::LiveDriver(const BackstepGame& game, ClientOptions options)
    : options_(std::move(options)), now_(read_clock()) {
  LiveDriver::set_impairment(options_.impairment);
  if (const Expected<> opened = open(game); !opened) error_ = opened.error();
}

Expected<> LiveDriver::open(const BackstepGame& game) {
  Expected<GameHandle> loaded = LoadedGame::open(game, options_.data_folder);
  if (!loaded) return loaded.error();
  game_ = *std::move(loaded);
  Expected<Socket> socket = Socket::open();
  if (!socket) return socket.error();
  socket_ = *std::move(socket);
  if (!options_.server.empty()) resolver_.emplace(options_.server);
  if (!options_.record_to.empty()) start_recording();
  return {};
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
  std::vector<Address> resolved;
  if (resolver_) {
    const std::optional<Resolver::Result> found = resolver_->poll();
    if (!found) return {};
    if (!*found) return found->error();
    resolved = **found;
  }
  Expected<Destination> destination =
      make_destination(options_, std::move(resolved), system_entropy());
  if (!destination) return destination.error();
  core_.emplace(game_, *std::move(destination), std::move(options_.play), system_entropy(),
                static_cast<DatagramSink&>(*this), now_);
  if (early_corruption_) core_->corrupt(early_corruption_->first, early_corruption_->second);
  return {};
}

void LiveDriver::update(Instant now, InputSource* inputs) {
  now_ = now;
  if (!core_ && !error_) {
    if (const Expected<> connected = connect(); !connected) error_ = connected.error();
  }
  if (!core_) return;
  receive_all();
  core_->update(now_, inputs);
  core_->note_update_time(read_clock() - now_);
  release_sent(core_->error() ? never : now_);
  if (recorder_ && core_->end() != nullptr) recorder_->note_end(*core_->end());
}

void LiveDriver::receive_all() {
  for (int i = 0; i < max_datagrams_per_update; ++i) {
    const std::optional<Datagram> datagram = socket_->receive();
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
  socket_->send(to, datagram);
}

void LiveDriver::release_sent(Instant until) {
  if (!impaired_) return;
  while (const std::optional<Datagram> datagram = impaired_->up.pop(until)) {
    socket_->send(datagram->address, datagram->bytes);
  }
}

void LiveDriver::leave() {
  if (core_) {
    core_->leave(now_ = read_clock());
    release_sent(never);
  } else if (!error_) {
    error_ = {ErrorCode::closed, "the player has left"};
  }
}

ClientStatus LiveDriver::status() const {
  if (core_) return core_->status();
  return error_ ? ClientStatus::closed : ClientStatus::connecting;
}

const Error* LiveDriver::error() const {
  const std::optional<Error>& error = core_ ? core_->error() : error_;
  return error ? &*error : nullptr;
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

void LiveDriver::set_impairment(const Impairment& impairment) {
  if (impaired_) {
    impaired_->up.set(impairment);
    impaired_->down.set(impairment);
  } else if (impairment != Impairment{}) {
    Entropy& entropy = system_entropy();
    impaired_ = {{impairment, entropy.draw<std::uint64_t>()},
                 {impairment, entropy.draw<std::uint64_t>()}};
  }
}

void LiveDriver::set_input_delay(std::optional<std::uint32_t> ticks) {
  if (core_) return core_->set_input_delay(ticks);
  options_.play.input_delay = ticks;
}

void LiveDriver::corrupt(Tick tick, std::uint64_t seed) {
  if (core_) return core_->corrupt(tick, seed);
  early_corruption_ = {tick, seed};
}

}  // namespace backstep
