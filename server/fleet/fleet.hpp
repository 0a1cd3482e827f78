#pragma once

#include "server/fleet/fleet_results.hpp"
#include "server/fleet/referrals.hpp"
#include "server/fleet/remote_requests.hpp"
#include "server/fleet/transfer/departures.hpp"
#include "server/fleet/transfer/sweeper.hpp"

namespace backstep {

/// One server's part in a fleet, which docs/fleet.md describes. It does no I/O: its owner takes
/// each batch of transactions to the store, and brings back what came of it. It is for the thread
/// that has the rooms, and is on the way of no tick.
class Fleet {
 public:
  explicit Fleet(FleetParts parts);
  Fleet(const Fleet&) = delete;
  Fleet& operator=(const Fleet&) = delete;

  /// Call it after anything else that concerns it or a room, and then take any batch.
  void advance();
  [[nodiscard]] Instant deadline() const;
  StoreQueue& store() { return services_.store; }

  /// Rooms report to this, in place of the journal.
  Replicator& replicator() { return replicator_; }
  [[nodiscard]] ServerId id() const { return services_.self; }
  [[nodiscard]] const Registry& registry() const { return registry_; }
  /// As a Listener's `look_elsewhere`.
  void refer(const Admission& admission) { referrals_.refer(admission); }

  // Each of these calls `done` once, perhaps at once.

  /// As Departures', for a room of any server.
  void move(const std::string& room, std::optional<Address> to, const Departures::Moved& done);
  /// As FleetResults'.
  void fetch_result(MatchId match, std::function<void(Expected<std::string>)> done);
  void fetch_results(std::string_view cursor,
                     std::function<void(Expected<ResultStore::Page>)> done) {
    results_.fetch_after(cursor, std::move(done));
  }
  /// Looks for a room's match on any server. The error is `not_found` unless that is unfinished.
  void find(const std::string& room, Located done);
  /// For a room that this server does not have.
  void act(const std::string& room, RoomAction action, std::function<void(Expected<>)> done);
  /// The opening of a room of that name that has or had the match.
  void find_opening(const std::string& room, MatchId match,
                    std::function<void(Expected<RoomId>)> done);

  /// From now on moves every room that another server would take.
  void drain();
  /// Sends the last ticks and gives up the lease, so that others may take what is left at once.
  void leave(std::function<void()> done);

  [[nodiscard]] FleetMetrics metrics() const;

 private:
  void receive(Letter letter);

  FleetServices services_;
  Registry registry_{services_};
  Mailbox mailbox_;
  Replicator replicator_{services_, registry_};
  FleetResults results_{services_, registry_};
  Departures departures_{services_, registry_, mailbox_, replicator_};
  Arrivals arrivals_{services_, registry_, mailbox_, replicator_};
  Takeovers takeovers_{services_, registry_, replicator_, arrivals_};
  Sweeper sweeper_{services_, registry_, replicator_, takeovers_};
  Referrals referrals_{services_, registry_, replicator_, takeovers_};
  RemoteRequests requests_{services_, mailbox_, replicator_, departures_};
};

}  // namespace backstep
