#include "tools/simulator/simulated_client.hpp"

#include <algorithm>
#include <stdexcept>

#include "client-sdk/core/wanted_data.hpp"

namespace backstep {
namespace {

constexpr std::size_t ipv4_and_udp_headers = 28;

Duration period_of(double rate) { return Duration{std::llround(1e9 / rate)}; }

}  // namespace

SimulatedClient::SimulatedClient(ClientSpec spec, const Address& address, const Address& server,
                                 const ServerRecord& truth, std::uint64_t seed, Instant now)
    : spec_(std::move(spec)),
      address_(address),
      truth_(&truth),
      entropy_(seed),
      up_(spec_.options.impairment, entropy_.draw<std::uint64_t>()),
      down_(spec_.downlink.value_or(spec_.options.impairment), entropy_.draw<std::uint64_t>()),
      now_(now),
      clock_offset_(std::chrono::microseconds{entropy_.draw<std::uint32_t>()}),
      frame_period_(
          period_of((spec_.frame_rate > 0 ? spec_.frame_rate : spec_.game->table().tick_rate) *
                    (1 + spec_.clock_drift))),
      next_frame_(now + Duration{entropy_.draw<std::uint32_t>()} % frame_period_) {
  Expected<Destination> destination = make_destination(
      spec_.options, spec_.follows_token ? ServerAddresses{} : ServerAddresses{server}, entropy_);
  if (!destination) throw std::invalid_argument(destination.error().message);
  PlayOptions play = spec_.options.play;
  play.on_confirmed = [this](const ConfirmedTick& tick) { audit(tick); };
  core_.emplace(spec_.game, *std::move(destination), std::move(play), entropy_,
                static_cast<DatagramSink&>(*this), local_time());
  inputs_ = &bot_.emplace(*core_, spec_.inputs, entropy_.draw<std::uint64_t>());
}

Instant SimulatedClient::local_time() const {
  const auto gained = static_cast<double>(now_.time_since_epoch().count()) * spec_.clock_drift;
  return now_ + clock_offset_ + Duration{std::llround(gained)};
}

void SimulatedClient::corrupt(Tick tick, std::uint64_t seed) {
  corruptor_.plan(tick, seed);
  core_->set_editor(&corruptor_);
}

void SimulatedClient::set_link(const Impairment& up, const Impairment& down) {
  up_.set(up);
  down_.set(down);
}

void SimulatedClient::sleep(Duration duration) {
  const Duration added = now_ + duration - std::max(now_, asleep_until_);
  if (added <= Duration{} || crashed()) return;
  asleep_until_ = now_ + duration;
  cut_until_ = std::max(cut_until_, asleep_until_);
  if (next_frame_ < asleep_until_)
    next_frame_ = asleep_until_ + (next_frame_ - now_) % frame_period_;
  // Nor does the clock drift meanwhile, or a slow one would wake up in the past.
  clock_offset_ -= std::chrono::duration_cast<Duration>(added * (1 + spec_.clock_drift));
}

void SimulatedClient::change_port_if_suspect() {
  // An odd step goes through every port before it repeats one.
  constexpr std::uint16_t step = 4099;
  if (core_->take_path_suspicion()) address_.port += step;
}

void SimulatedClient::send(const Address& to, Bytes datagram) {
  wire_bytes_ += datagram.size() + ipv4_and_udp_headers;
  if (on_sent) on_sent(datagram);
  if (now_ < cut_until_ || address_ == blocked_) return;
  auto route = std::ranges::find(routes_, Route{address_, to});
  if (route == routes_.end()) route = routes_.insert(route, {address_, to});
  up_.push({.port = static_cast<std::uint16_t>(route - routes_.begin())}, datagram, now_);
}

std::optional<SimulatedClient::Sent> SimulatedClient::pop_sent() {
  const std::optional<Datagram> datagram = up_.pop(now_);
  if (!datagram) return std::nullopt;
  return Sent{routes_[datagram->address.port], datagram->bytes};
}

void SimulatedClient::deliver(const Address& from, Bytes datagram) {
  wire_bytes_ += datagram.size() + ipv4_and_udp_headers;
  if (now_ >= cut_until_ && address_ != blocked_ && !crashed()) down_.push(from, datagram, now_);
}

void SimulatedClient::receive_all() {
  const Instant now = local_time();
  while (const std::optional<Datagram> datagram = down_.pop(now_)) {
    core_->receive(datagram->address, datagram->bytes, now);
  }
}

void SimulatedClient::keep_alive() {
  receive_all();
  core_->keep_alive(local_time());
  change_port_if_suspect();
}

void SimulatedClient::run_frame_if_due() {
  if (now_ < next_frame_) return;
  next_frame_ = now_ - frame_lateness_ + frame_period_;
  if (spec_.frame_noise > Duration{}) {
    while (next_frame_ <= now_) next_frame_ += frame_period_;  // The display has gone on meanwhile.
    const double share = entropy_.draw<std::uint16_t>() / 65536.0;
    frame_lateness_ = std::chrono::duration_cast<Duration>(spec_.frame_noise * share);
    next_frame_ += frame_lateness_;
  }
  if (before_receiving) before_receiving();
  receive_all();
  if (before_frame) before_frame(*core_);
  if (inputs_ == &*bot_) bot_->attend_hold(confirmed());
  provide_wanted_data(*core_);
  core_->update(local_time(), inputs_);
  change_port_if_suspect();
  const Duration taken = spec_.step_time * core_->steps_in_last_update();
  core_->note_update_time(taken);
  next_frame_ = std::max(next_frame_, now_ + taken);
  if (after_frame) after_frame(*core_);
}

void SimulatedClient::audit(const ConfirmedTick& tick) {
  if (spec_.options.play.on_confirmed) spec_.options.play.on_confirmed(tick);
  const MatchRecord* const match = truth_->find(core_->match()->id, core_->match()->epoch);
  if (match == nullptr && tick.loaded) return;  // The first state, before the match has started.
  if (match != nullptr && match->hash_at(tick.tick) == tick.hash) {
    ++audit_.agreed;
  } else if (tick.agreed) {
    audit_.silently_wrong.push_back(tick.tick);
  } else {
    ++audit_.knowingly_wrong;
  }
}

Tick SimulatedClient::confirmed() const {
  return core_->follower() != nullptr ? core_->follower()->predictor().confirmed() : Tick{};
}

std::uint64_t SimulatedClient::confirmed_hash() const {
  return core_->follower() != nullptr ? core_->follower()->predictor().match().hash() : 0;
}

}  // namespace backstep
