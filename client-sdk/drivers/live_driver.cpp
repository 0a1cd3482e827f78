#include "client-sdk/drivers/live_driver.hpp"

#include "base/prefetch.hpp"
#include "client-sdk/core/wanted_data.hpp"
#include "client-sdk/drivers/offline_room.hpp"
#include "client-sdk/drivers/udp_endpoint.hpp"
#include "replay/saved_game.hpp"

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
  Expected<std::unique_ptr<Endpoint>> endpoint = choose_endpoint();
  if (!endpoint) return endpoint.error();
  endpoint_ = *std::move(endpoint);
  if (!options_.record_to.empty()) start_recording();
  return {};
}

Expected<std::unique_ptr<Endpoint>> LiveDriver::choose_endpoint() {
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
  if (!options_.transport) return make_udp_endpoint(options_.server);
  if (!options_.server.empty()) {
    return Error{ErrorCode::invalid_argument,
                 "a client with a `transport` takes no `server`: the transport knows where it is"};
  }
  return make_transport_endpoint(options_.transport);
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
  const std::optional<Endpoint::Addresses> found = endpoint_->find_server();
  if (!found) return {};
  if (!*found) return found->error();
  Expected<Destination> destination = make_destination(options_, **found, *entropy_);
  if (!destination) return destination.error();
  core_.emplace(game_, *std::move(destination), std::move(options_.play), *entropy_,
                static_cast<DatagramSink&>(*this), now_);
  core_->set_editor(corruptor_.get());
  core_->set_outbox(std::move(early_messages_));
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
  provide_wanted_data(*core_);
  const Instant began = read_clock();
  core_->update(now_, inputs);
  core_->note_update_time(read_clock() - began);
  release_sent();
  renew_path_if_suspect();
  if (room_ != nullptr && core_->error() == nullptr) room_->end_frame();
  if (recorder_ && core_->end() != nullptr)
    recorder_->note_end(core_->ended_match(), *core_->end());
}

void LiveDriver::keep_alive(Instant now) {
  // Offline, nobody is waiting. Before the first update, nothing has begun that could lapse.
  if (room_ != nullptr || !core_) return;
  now_ = now;
  receive_all();
  core_->keep_alive(now_);
  release_sent();
  renew_path_if_suspect();
}

void LiveDriver::renew_path_if_suspect() {
  if (core_->take_path_suspicion()) is_looking_again_ = endpoint_->renew();
  if (!is_looking_again_) return;
  const std::optional<Endpoint::Addresses> found = endpoint_->find_server();
  is_looking_again_ = !found;
  // If the lookup fails, the old addresses are still the best guess.
  if (found && *found) core_->readdress(**found, now_);
}

void LiveDriver::receive_all() {
  for (int i = 0; i < max_datagrams_per_update; ++i) {
    const std::optional<Datagram> datagram = endpoint_->receive();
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
  endpoint_->send(to, datagram);
}

void LiveDriver::release_sent() {
  if (!impaired_) return;
  // A close frame cannot wait for a later update, which may never come.
  const Instant until = core_->error() != nullptr ? never : now_;
  while (const std::optional<Datagram> datagram = impaired_->up.pop(until)) {
    endpoint_->send(datagram->address, datagram->bytes);
  }
}

Expected<> LiveDriver::send_message(Bytes payload, std::span<const PlayerId> to) {
  if (core_) return core_->send_message(payload, to);
  if (error_) return Error{ErrorCode::refused, "the client is no longer in a room"};
  return early_messages_.queue(payload, to);
}

void LiveDriver::rematch() {
  if (status() != ClientStatus::finished) return;
  core_->rematch();
  if (room_ != nullptr) room_->rematch(core_->ended_match());
}

void LiveDriver::leave() {
  // Not even a transport that threw last time is called again.
  if (LiveDriver::error() != nullptr) return;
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
  if (core_ ? core_->error() == nullptr : !error_) return nullptr;
  if (room_ != nullptr && room_->failure()) return &*room_->failure();
  return core_ ? core_->error() : &*error_;
}

const MatchEnd* LiveDriver::match_end() const {
  const MatchEnd* const end = ask(logic(), &ClientCore::end);
  if (end == nullptr) return nullptr;
  if (ended_match_ != core_->ended_match()) end_ = *end;
  ended_match_ = core_->ended_match();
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
  if (!corruptor_) corruptor_ = std::make_unique<Corruptor>();
  corruptor_->plan(tick, seed);
  if (core_) core_->set_editor(corruptor_.get());
}

std::optional<Corruption> LiveDriver::corruption() const {
  return ask(corruptor_.get(), &Corruptor::corruption);
}

Buffer LiveDriver::saved_game() const {
  const Follower* const follower = ask(logic(), &ClientCore::follower);
  if (follower == nullptr || follower->diverged()) return {};
  return encode_saved_game(game_->identity(), *core_->match(), match()->snapshot());
}

}  // namespace backstep
