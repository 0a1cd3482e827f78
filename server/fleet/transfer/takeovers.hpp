#pragma once

#include "server/fleet/transfer/arrivals.hpp"

namespace backstep {

/// Takes matches over from servers that have vanished. The store gives each to one server, in a new
/// term and a new epoch, and from then on takes nothing from the old owner.
class Takeovers {
 public:
  /// The references must outlive it.
  Takeovers(FleetServices& services, const Registry& registry, Replicator& replicator,
            const Arrivals& arrivals)
      : services_(&services),
        registry_(&registry),
        replicator_(&replicator),
        arrivals_(&arrivals) {}

  /// Whether nobody has the match, so that it may be taken now.
  [[nodiscard]] bool is_orphan(const Whereabouts& found) const;

  /// Begins to take an orphan, unless this server cannot play it. With `at_any_cost`, it then sets
  /// the match aside instead. `done` is called later, whatever comes of it.
  Expected<> take(const Whereabouts& found, bool at_any_cost, std::function<void()> done);

 private:
  struct Claim {
    Whereabouts found;
    GameRef game;  ///< Null if it is not to be played.
    bool is_last_resort = false;
    std::function<void()> done;
    ReplayStart replay;
  };

  void claim(MatchId match);
  void import(Claim& claim, StoredRoom room, std::string owner_text,
              std::span<const StoreReply> checkpoints);
  void finish(MatchId match);

  FleetServices* services_;
  const Registry* registry_;
  Replicator* replicator_;
  const Arrivals* arrivals_;
  std::map<MatchId, Claim> claims_;
};

}  // namespace backstep
