#pragma once

#include <bitset>
#include <memory>

#include "sim/game/loaded_game.hpp"
#include "sim/match/match_setup.hpp"
#include "sim/match/timeline.hpp"

namespace backstep {

/// Takes the events that steps emit.
struct EventSink {
  virtual ~EventSink() = default;
  virtual void emit(Tick tick, const BackstepEvent& event) = 0;
};

/// What one step asked of its host.
struct StepRequests {
  MatchFlags flags;
  Duration hold_timeout{};  ///< Zero for none.
  std::bitset<BACKSTEP_MAX_PLAYERS> kicks;
  Buffer result;
};

/// One running copy of a game. Whatever its code throws or gets wrong comes back as an Error.
class GameInstance {
 public:
  static Expected<GameInstance> create(GameHandle game, GameData data, const std::string& options);

  [[nodiscard]] const LoadedGame& game() const { return *game_; }
  [[nodiscard]] const GameData& data() const { return data_; }

  Expected<> start(const MatchSetup& setup);

  /// Steps to `tick`. `events` may be null.
  Expected<> step(Tick tick, const SeatInputs& inputs, const TickMessages& messages, bool predicted,
                  EventSink* events);
  /// Of the last step.
  [[nodiscard]] const StepRequests& requests() const { return requests_; }

  /// The serialized form: portable, for the hash, the wire and files. `out` has state_capacity().
  [[nodiscard]] std::size_t state_capacity() const { return state_capacity_; }
  Expected<std::size_t> save(std::uint8_t* out) const;
  Expected<> load(Bytes state);

  /// A copy: native and local, for rollback. `out` has copy_capacity(), aligned for any type.
  [[nodiscard]] std::size_t copy_capacity() const;
  Expected<std::size_t> copy(std::uint8_t* out) const;
  Expected<> restore(Bytes copy);
  /// Null unless the game has one.
  [[nodiscard]] const void* flat_state() const {
    return is_flat() ? table().flat_state(native()) : nullptr;
  }
  /// A copy of a flat state has to be serialized with save_flat(). Any other is so already.
  [[nodiscard]] bool is_flat() const { return table().flat_size != 0; }
  std::size_t save_flat(Bytes copy, std::uint8_t* out) const {
    return table().save_flat(copy.data(), out);
  }

  /// Destroys the game's object early, so that a game in globals can begin its next match.
  void retire() { instance_.reset(); }

  /// The game's own object, as its `create` returned it.
  [[nodiscard]] void* native() const { return instance_.get(); }

 private:
  struct Destroy {
    const BackstepGame* table;
    void operator()(void* instance) const;
  };

  GameInstance(GameHandle game, GameData data, void* instance);
  [[nodiscard]] const BackstepGame& table() const { return game_->table(); }

  GameHandle game_;
  GameData data_;
  std::unique_ptr<void, Destroy> instance_;
  std::size_t state_capacity_ = 0;
  StepRequests requests_;
};

}  // namespace backstep
