#include "tools/simulator/simulator.hpp"

#include <algorithm>

namespace backstep {

Simulator::Simulator(HostConfig config, std::uint64_t seed)
    : config_(std::move(config)), entropy_(seed) {
  config_.admission.advertised = {server_address};
  config_.observe = [this, observe = std::move(config_.observe)](const std::string& room) {
    return record_.observe(room, observe(room));
  };
  if (!config_.listener.find_outcome) {
    config_.listener.find_outcome = [this](const OutcomeQuery& query) {
      return record_.find_outcome(query);
    };
  }
  replace_server();
}

void Simulator::kill_server() {
  host_.reset();
  waiting_.clear();
}

void Simulator::replace_server() {
  host_.emplace(config_, entropy_, static_cast<DatagramSink&>(*this));
}

Address Simulator::fresh_address() {
  const std::uint32_t number = addresses_++;
  return Address::v4({198, 51, 100, static_cast<std::uint8_t>(number)},
                     static_cast<std::uint16_t>(1024 + number / 256));
}

SimulatedClient& Simulator::add_client(ClientSpec spec) {
  if (!spec.game) spec.game = config_.game;
  return *clients_.emplace_back(
      std::make_unique<SimulatedClient>(std::move(spec), fresh_address(), server_address, record_,
                                        entropy_.draw<std::uint64_t>(), now_));
}

void Simulator::remove_client(const SimulatedClient& client) {
  std::erase_if(clients_, [&client](const auto& one) { return one.get() == &client; });
  last_addressee_ = 0;
}

void Simulator::run_for(Duration duration) {
  const Instant end = now_ + duration;
  while (true) {
    Instant next = host_ ? host_->deadline() : never;
    if (!waiting_.empty()) next = now_;
    next = std::max(next, server_frozen_until_);
    for (const auto& client : clients_) next = std::min(next, client->deadline());
    for (const auto& [address, machine] : machines_) next = std::min(next, machine->deadline());
    now_ = std::clamp(next, now_, end);
    for (const auto& client : clients_) client->set_time(now_);
    if (next > end) return;
    run_instant();
  }
}

bool Simulator::run_until(const std::function<bool()>& done, Duration limit) {
  const Instant end = now_ + limit;
  while (!done()) {
    if (now_ >= end) return false;
    run_for(std::chrono::milliseconds{1});
  }
  return true;
}

void Simulator::run_instant() {
  const bool frozen = now_ < server_frozen_until_;
  if (!frozen) {
    for (auto& [from, datagram] : std::exchange(waiting_, {})) receive(from, datagram);
  }
  // By index, since a frame's hook may add a client.
  for (std::size_t i = 0; i < clients_.size(); ++i) {  // NOLINT(modernize-loop-convert)
    SimulatedClient& client = *clients_[i];
    if (client.deadline() > now_) continue;
    client.run_frame_if_due();
    while (const std::optional<SimulatedClient::Sent> sent = client.pop_sent()) {
      if (const auto machine = machines_.find(sent->to); machine != machines_.end()) {
        machine->second->receive(sent->from, sent->bytes);
      } else if (frozen) {
        waiting_.emplace_back(sent->from, Buffer(sent->bytes.begin(), sent->bytes.end()));
      } else {
        receive(sent->from, sent->bytes);
      }
    }
  }
  if (!frozen && host_) host_->advance(now_);
  for (const auto& [address, machine] : machines_) machine->advance();
}

void Simulator::inject(const Address& from, Bytes datagram) {
  Buffer copy(datagram.begin(), datagram.end());
  receive(from, copy);
}

void Simulator::receive(const Address& from, MutableBytes datagram) {
  if (!host_) return;
  if (const auto admission = host_->receive(from, datagram, now_, unix_seconds)) {
    host_->admit(*admission, now_);
  }
}

void Simulator::deliver(const Address& from, const Address& to, Bytes datagram) {
  // A room sends to its members in much the same order as they were added.
  for (std::size_t tried = 0; tried < clients_.size(); ++tried) {
    SimulatedClient& client = *clients_[last_addressee_];
    if (client.address() == to) return client.deliver(from, datagram);
    last_addressee_ = (last_addressee_ + 1) % clients_.size();
  }
  if (on_stray) on_stray(to, datagram);
}

}  // namespace backstep
