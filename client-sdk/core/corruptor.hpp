#pragma once

#include <optional>

#include "client-sdk/core/prediction/predictor.hpp"

namespace backstep {

/// Flips one bit of a client's confirmed state on purpose, for trying out desync repair.
class Corruptor final : public StateEditor {
 public:
  /// `seed` chooses the bit. It is flipped on `tick`, or on the next tick if that has passed.
  void plan(Tick tick, std::uint64_t seed) { plan_ = {tick, seed}; }
  /// The latest that has happened.
  [[nodiscard]] const std::optional<Corruption>& corruption() const { return corruption_; }

  [[nodiscard]] bool edits(Tick tick) const override { return plan_ && tick >= plan_->tick; }
  Expected<> edit(Tick tick, GameInstance& instance) override;

 private:
  struct Plan {
    Tick tick;
    std::uint64_t seed = 0;
  };

  std::optional<Plan> plan_;
  std::optional<Corruption> corruption_;
};

}  // namespace backstep
