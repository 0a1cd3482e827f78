#pragma once

#include "server/fleet/mailbox.hpp"
#include "server/fleet/replication/replicator.hpp"

namespace backstep {

/// The other side of Departures: it has a room stand by for each one that is offered, and gives it
/// the match when that is handed over.
class Arrivals {
 public:
  /// The references must outlive it.
  Arrivals(FleetServices& services, const Registry& registry, Mailbox& mailbox,
           Replicator& replicator)
      : services_(&services), registry_(&registry), mailbox_(&mailbox), replicator_(&replicator) {}

  // Each letter has the body that the name says.
  void on_offer(Letter request);
  void on_withdrawal(const Letter& request);
  void on_handover(Letter request);

  void advance();
  [[nodiscard]] Instant deadline() const;
  [[nodiscard]] bool contains(MatchId match) const { return arrivals_.contains(match); }
  [[nodiscard]] bool empty() const { return arrivals_.empty(); }

 private:
  enum class Stage : std::uint8_t { fetching, preparing, standing_by, taking_over };

  struct Arrival {
    MatchId match{};
    Letter request;  ///< The latest.
    Instant began;
    Stage stage = Stage::fetching;
    StoredRoom room;
    GameRef game;
    ReplayStart replay;
  };

  /// A callback that calls `then` if that request is still the arrival's latest, or refuses the
  /// request if it is given an error.
  template <class T>
  std::function<void(Expected<T>)> step(const Arrival& arrival,
                                        void (Arrivals::*then)(Arrival&, T));

  void on_located(Arrival& arrival, Whereabouts found);
  void on_downloaded(Arrival& arrival, ReplayStart replay);
  void prepare(Arrival& arrival, std::vector<StoreReply> checkpoints);
  void take_over(Arrival& arrival, std::vector<StoreReply> replies);
  void attend(Arrival& arrival);
  void refuse(Arrival& arrival, const Error& why);

  FleetServices* services_;
  const Registry* registry_;
  Mailbox* mailbox_;
  Replicator* replicator_;
  std::map<MatchId, Arrival> arrivals_;
};

}  // namespace backstep
