#pragma once

#include <backstep/client/session.hpp>

#include "sim/match/match.hpp"

namespace backstep {

class ClientCore;

/// Where a Session's ticks come from. Each member is as the Session's of the same name.
class SessionDriver {
 public:
  SessionDriver() = default;
  SessionDriver(const SessionDriver&) = delete;
  SessionDriver& operator=(const SessionDriver&) = delete;
  virtual ~SessionDriver() = default;

  // What every driver has.

  virtual void update(Instant now, InputSource* inputs) = 0;
  virtual void leave() = 0;

  [[nodiscard]] virtual ClientStatus status() const = 0;
  [[nodiscard]] virtual const Error* error() const = 0;
  [[nodiscard]] virtual const MatchEnd* match_end() const = 0;
  [[nodiscard]] virtual bool settled() const = 0;

  /// Null if the game's table was refused.
  [[nodiscard]] virtual GameHandle game() const = 0;
  [[nodiscard]] virtual std::optional<MatchId> match_id() const = 0;
  /// Of match(), and only while there is one.
  [[nodiscard]] virtual const MatchSetup& setup() const = 0;
  /// At the confirmed tick, though its instance holds the current state. Null until there is one.
  [[nodiscard]] virtual const Match* match() const = 0;
  [[nodiscard]] virtual Tick tick() const = 0;
  [[nodiscard]] virtual const void* flat_state(Tick tick) const = 0;
  /// Of the confirmed tick or one of the two before, if it is kept.
  [[nodiscard]] virtual std::optional<Bytes> snapshot(Tick tick) const = 0;
  [[nodiscard]] virtual double blend() const = 0;
  [[nodiscard]] virtual std::span<const RawEvent> events() const = 0;
  [[nodiscard]] virtual Correction correction() const = 0;

  // What only some have.

  /// The logic that takes inputs and commands to a room, once there is any.
  virtual ClientCore* core() { return nullptr; }
  virtual Playback* playback() { return nullptr; }
  /// Null without a recording. It is another object whenever it has changed.
  [[nodiscard]] virtual std::shared_ptr<const Recording> recording() const { return {}; }

  virtual void keep_alive(Instant /*now*/) {}
  virtual Expected<> send_message(Bytes /*payload*/, std::span<const PlayerId> /*to*/) {
    return Error{ErrorCode::refused, "a client that plays a replay is in no room"};
  }
  virtual void rematch() {}
  virtual void set_impairment(const Impairment& /*impairment*/) {}
  virtual void set_input_delay(std::optional<std::uint32_t> /*ticks*/) {}
  virtual void corrupt(Tick /*tick*/, std::uint64_t /*seed*/) {}
  [[nodiscard]] virtual std::optional<Corruption> corruption() const { return std::nullopt; }
  [[nodiscard]] virtual Buffer saved_game() const { return {}; }
};

/// What `get` says of something that may not exist yet; a default value if it does not.
template <class T, class Get>
auto ask(T* subject, Get get) {
  using Answer = std::remove_cvref_t<std::invoke_result_t<Get, T&>>;
  return subject != nullptr ? Answer(std::invoke(get, *subject)) : Answer{};
}

}  // namespace backstep
