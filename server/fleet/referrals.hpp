#pragma once

#include <tuple>

#include "server/fleet/transfer/takeovers.hpp"

namespace backstep {

/// Deals with the clients whose room is not here. Each is sent to the server that has it, told how
/// its match ended, or let in once the room has been taken over or opened.
///
/// A client hears nothing while that is uncertain, and so goes on dialling its own server too.
class Referrals {
 public:
  /// The references must outlive it.
  Referrals(FleetServices& services, const Registry& registry, const Replicator& replicator,
            Takeovers& takeovers)
      : services_(&services),
        registry_(&registry),
        replicator_(&replicator),
        takeovers_(&takeovers) {}

  void refer(const Admission& admission);

  void advance();
  [[nodiscard]] Instant deadline() const {
    return retries_.empty() ? never : retries_.begin()->first;
  }

 private:
  using Key = std::tuple<std::string, RoomId, std::optional<MatchId>>;

  /// For all who want the same room.
  struct Search {
    OutcomeQuery query;
    std::map<PlayerId, Admission> clients;  ///< The newest of each.
    Instant give_up_at;
    Instant last_newcomer_at;
  };

  void look(const Key& key);
  void on_located(const Key& key, const Expected<Whereabouts>& found);
  void follow_unfinished(const Key& key, const Whereabouts& found);
  void settle_here(const Key& key, bool is_unknown_elsewhere);
  void look_again(const Key& key, Duration wait);
  /// Ends the search, and has `serve` called for each of its clients.
  void finish(const Key& key,
              const std::function<void(Listener&, const Admission&, Instant)>& serve);

  FleetServices* services_;
  const Registry* registry_;
  const Replicator* replicator_;
  Takeovers* takeovers_;
  std::map<Key, Search> searches_;
  std::multimap<Instant, Key> retries_;
  std::size_t waiting_ = 0;  ///< Clients.
};

}  // namespace backstep
