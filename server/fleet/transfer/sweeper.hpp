#pragma once

#include "server/fleet/transfer/takeovers.hpp"

namespace backstep {

/// Looks through the matches of servers that have vanished, for those that no client has come for,
/// and for results that were never delivered. So each gets its result even if its players have
/// gone.
class Sweeper {
 public:
  /// The references must outlive it.
  Sweeper(FleetServices& services, const Registry& registry, const Replicator& replicator,
          Takeovers& takeovers)
      : services_(&services),
        registry_(&registry),
        replicator_(&replicator),
        takeovers_(&takeovers) {}

  void advance();
  [[nodiscard]] Instant deadline() const { return sweep_at_; }

 private:
  /// A round of sweeping lasts for as long as one of these is held.
  using Round = std::shared_ptr<void>;

  void sweep(ServerId server, Duration gone_for, const Round& round);
  void examine(ServerId server, MatchId match, Duration gone_for, const Round& round);

  FleetServices* services_;
  const Registry* registry_;
  const Replicator* replicator_;
  Takeovers* takeovers_;
  Instant sweep_at_ = Instant::min();
  std::weak_ptr<void> round_;
};

}  // namespace backstep
