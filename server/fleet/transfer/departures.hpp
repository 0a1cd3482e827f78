#pragma once

#include <set>

#include "server/fleet/mailbox.hpp"
#include "server/fleet/replication/replicator.hpp"

namespace backstep {

/// Moves rooms to other servers. The other server loads the room and the clients connect to it, all
/// while the match is played here; it then stands still only while its last ticks pass through the
/// store. If anything goes wrong, the room stays.
class Departures {
 public:
  /// Is told the first address of the server that has the room now.
  using Moved = std::function<void(Expected<Address>)>;

  static constexpr Duration longest_move = std::chrono::seconds{60};

  /// The references must outlive it.
  Departures(FleetServices& services, Registry& registry, Mailbox& mailbox, Replicator& replicator)
      : services_(&services), registry_(&registry), mailbox_(&mailbox), replicator_(&replicator) {}

  /// Moves one of the replicator's matches to the server with that address, or else to the emptiest
  /// that takes it. It calls `done` once, perhaps at once, unless that is empty.
  void move(MatchId match, std::optional<Address> to, Moved done);
  /// From now on moves every match that some server would take.
  void drain() { drain_at_ = Instant::min(); }

  /// Ends every move as failed, and begins no more by itself.
  void give_up();

  void advance();
  [[nodiscard]] Instant deadline() const;
  [[nodiscard]] std::size_t count() const { return moves_.size(); }

 private:
  enum class Stage : std::uint8_t { queued, offered, departing, handing_over };

  struct Move {
    std::uint64_t number = 0;
    RoomRecord room;
    std::uint64_t build = 0;
    std::optional<Address> to;
    Moved done;
    Instant began;
    Stage stage = Stage::queued;
    Instant give_up_at;
    ServerId server{};
    ServerAddresses addresses;
    std::set<ServerId> refused_by;
    std::optional<Error> refusal;  ///< The last.
  };

  void move_all();
  void attend(Move& move);
  [[nodiscard]] Expected<ServerId> choose_server(const Move& move) const;
  void offer(Move& move);
  void hand_over(Move& move, Baton baton);
  /// Calls `then` only if the move is still under way.
  Mailbox::Answered on_answer(const Move& move,
                              std::function<void(Move&, const Expected<letter::Answer>&)> then);
  void finish(Move& move, const Expected<>& outcome);

  FleetServices* services_;
  Registry* registry_;
  Mailbox* mailbox_;
  Replicator* replicator_;
  std::map<MatchId, Move> moves_;
  std::uint64_t numbers_ = 0;
  /// How many of the moves that are not queued go to each.
  std::multiset<ServerId> under_way_;
  Instant drain_at_ = never;
};

}  // namespace backstep
