#pragma once

#include <string>
#include <vector>

#include "base/byte_io.hpp"
#include "tools/simulator/simulated_client.hpp"

namespace backstep::testing {

using Lines = std::vector<std::string>;

/// Sends a client's room messages as text, and keeps all that it receives.
struct Correspondent {
  explicit Correspondent(SimulatedClient& owner) : client(&owner) {
    owner.after_frame = [this](const ClientCore& core) {
      received.insert(received.end(), core.messages().begin(), core.messages().end());
    };
  }
  Correspondent(const Correspondent&) = delete;
  Correspondent& operator=(const Correspondent&) = delete;

  [[nodiscard]] bool say(const std::string& text, const std::vector<PlayerId>& to = {}) const {
    return static_cast<bool>(client->core().send_message(bytes_of(text), to));
  }

  [[nodiscard]] Lines lines() const {
    Lines all;
    all.reserve(received.size());
    for (const RoomMessage& message : received) all.emplace_back(message.text());
    return all;
  }

  SimulatedClient* client;
  std::vector<RoomMessage> received;
};

}  // namespace backstep::testing
