#pragma once

#include <optional>

#include "client-sdk/core/client_core.hpp"
#include "client-sdk/core/corruptor.hpp"
#include "client-sdk/drivers/endpoint.hpp"
#include "client-sdk/drivers/session_driver.hpp"
#include "client-sdk/recording/recorder.hpp"
#include "transport/impairment/impaired_link.hpp"

namespace backstep {

class OfflineRoom;

/// Gives a ClientCore what it does without: a way to its room, the game's data, and a recorder.
class LiveDriver final : public SessionDriver, private DatagramSink {
 public:
  /// `entropy` must outlive it.
  LiveDriver(const BackstepGame& game, ClientOptions options, Entropy& entropy = system_entropy());
  ~LiveDriver() override { LiveDriver::leave(); }

  void update(Instant now, InputSource* inputs) override;
  void keep_alive(Instant now) override;
  Expected<> send_message(Bytes payload, std::span<const PlayerId> to) override;
  void rematch() override;
  void leave() override;

  [[nodiscard]] ClientStatus status() const override;
  [[nodiscard]] const Error* error() const override;
  [[nodiscard]] const MatchEnd* match_end() const override;
  [[nodiscard]] bool settled() const override { return ask(logic(), &ClientCore::settled); }

  [[nodiscard]] GameHandle game() const override { return game_; }
  [[nodiscard]] std::optional<MatchId> match_id() const override {
    return ask(logic(), &ClientCore::match_id);
  }
  [[nodiscard]] const MatchSetup& setup() const override { return *core_->match(); }
  [[nodiscard]] const Match* match() const override;
  [[nodiscard]] Tick tick() const override { return ask(predictor(), &Predictor::head); }
  [[nodiscard]] const void* flat_state(Tick tick) const override;
  [[nodiscard]] std::optional<Bytes> snapshot(Tick tick) const override;
  [[nodiscard]] double blend() const override { return ask(logic(), &ClientCore::blend); }
  [[nodiscard]] std::span<const RawEvent> events() const override {
    return ask(logic(), &ClientCore::events);
  }
  [[nodiscard]] Correction correction() const override {
    return ask(logic(), &ClientCore::correction);
  }

  /// Null until the server's name has been looked up, or if the options were no good.
  ClientCore* core() override { return core_ ? &*core_ : nullptr; }
  [[nodiscard]] std::shared_ptr<const Recording> recording() const override {
    return ask(recorder_.get(), &Recorder::status);
  }

  void set_impairment(const Impairment& impairment) override;
  void set_input_delay(std::optional<std::uint32_t> ticks) override;
  void corrupt(Tick tick, std::uint64_t seed) override;
  [[nodiscard]] std::optional<Corruption> corruption() const override;
  [[nodiscard]] Buffer saved_game() const override;

 private:
  struct Impaired {
    ImpairedLink up;
    ImpairedLink down;
  };

  Expected<> open(const BackstepGame& game);
  Expected<std::unique_ptr<Endpoint>> choose_endpoint();
  Expected<> connect();
  void start_recording();
  void send(const Address& to, Bytes datagram) override;
  void receive_all();
  void release_sent();
  void renew_path_if_suspect();
  [[nodiscard]] const ClientCore* logic() const { return core_ ? &*core_ : nullptr; }
  [[nodiscard]] const Predictor* predictor() const;

  std::unique_ptr<Endpoint> endpoint_;
  OfflineRoom* room_ = nullptr;    ///< The endpoint, if it is one.
  bool is_looking_again_ = false;  ///< For the server.
  std::unique_ptr<Impaired> impaired_;
  Instant now_;
  std::unique_ptr<Recorder> recorder_;
  std::unique_ptr<Corruptor> corruptor_;  ///< Once it has been asked for.
  std::optional<ClientCore> core_;
  std::optional<Error> error_;
  MessageOutbox early_messages_;  ///< Until there is a core.
  ClientOptions options_;
  GameHandle game_;
  Entropy* entropy_;

  /// A copy, since the core's goes when the next match is announced, even within keep_alive().
  mutable MatchEnd end_;
  mutable std::optional<MatchId> ended_match_;
};

}  // namespace backstep
