#pragma once

#include "server/fleet/transfer/departures.hpp"

namespace backstep {

/// Brings a backend's request to the server that has the room, which the backend cannot know.
class RemoteRequests {
 public:
  /// The references must outlive it.
  RemoteRequests(FleetServices& services, Mailbox& mailbox, const Replicator& replicator,
                 Departures& departures)
      : services_(&services),
        mailbox_(&mailbox),
        replicator_(&replicator),
        departures_(&departures) {}

  // Each calls `done` once, perhaps at once.
  void act(const Whereabouts& found, RoomAction action, std::function<void(Expected<>)> done);
  void move(const Whereabouts& found, std::optional<Address> to, Departures::Moved done);

  // Each letter has the body that the name says.
  void on_action(Letter request);
  void on_move(const Letter& request);

 private:
  void send(const Whereabouts& found, Letter::Body request, Duration patience,
            Mailbox::Answered answered);
  /// Null, once it has answered, unless the match is being played here.
  const RoomRecord* room_for(const Letter& request, MatchId match);

  FleetServices* services_;
  Mailbox* mailbox_;
  const Replicator* replicator_;
  Departures* departures_;
};

}  // namespace backstep
