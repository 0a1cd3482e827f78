#pragma once

#include <backstep/client/reports.hpp>
#include <backstep/math/random.hpp>

namespace backstep {

enum class InputStyle : std::uint8_t {
  game,     ///< The game's own bot, or `digital` if it has none.
  digital,  ///< On one tick in ten, one or two random bytes change.
  analog,   ///< On every tick, two bytes move by 1 to 8.
};

/// Makes the next input out of the last, in a style other than the game's.
void vary_input(InputStyle style, Random& random, MutableBytes input);

/// Plays all the seats of a Session or a ClientCore.
template <class Client>
class BotInputs final : public InputSource {
 public:
  BotInputs(Client& client, InputStyle style, std::uint64_t seed)
      : client_(&client), style_(style), random_(seed) {}

  void read(Seat seat, Tick tick, MutableBytes input) override {
    if (style_ == InputStyle::game && client_->play_bot(seat, tick, random_.next64(), input))
      return;
    vary_input(style_, random_, input);
  }

  /// Call once a frame. No inputs are asked for during a hold, yet it takes a command to end one.
  void attend_hold(Tick tick) {
    if (client_->status() != ClientStatus::held) return;
    for (const Seat seat : client_->seats()) {
      std::array<std::uint8_t, BACKSTEP_MAX_INPUT_SIZE> unused{};
      client_->play_bot(seat, tick, random_.next64(), unused);
    }
  }

 private:
  Client* client_;
  InputStyle style_;
  Random random_;
};

}  // namespace backstep
