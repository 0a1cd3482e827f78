#pragma once

#include <functional>
#include <map>

#include "protocol/messages.hpp"
#include "room/host/room_services.hpp"
#include "transport/connection/connection.hpp"

namespace backstep {

/// Which match a client that has come too late wants to know about.
struct OutcomeQuery {
  std::string room;
  RoomId room_id{};
  std::optional<MatchId> match;  ///< Otherwise the room's last.
};

/// Looks an outcome up, perhaps on a disk. Nothing if the match's result is yet to be stored, and
/// an error if the server does not know the match.
using FindOutcome = std::function<std::optional<Expected<message::Outcome>>(const OutcomeQuery&)>;

inline Expected<message::Outcome> unknown_match() {
  return Error{ErrorCode::refused,
               "the room has closed, and the server has no result of its match"};
}

/// The connections of clients whose match is over and gone. Each is told the outcome, and closed.
class LateArrivals {
 public:
  using Forget = std::function<void(ConnectionId)>;

  /// `find` runs on `executor`. `sink` must outlive it.
  LateArrivals(FindOutcome find, Executor executor, DatagramSink& sink, Forget forget)
      : find_(std::move(find)),
        executor_(std::move(executor)),
        sink_(&sink),
        forget_(std::move(forget)) {}

  /// The result lasts until its id is forgotten. Null if there are too many, in which case the
  /// client has been asked to dial again. An outcome that is `known` is not looked up.
  Connection* admit(const Admission& admission, OutcomeQuery query,
                    const std::optional<message::Outcome>& known, ConnectionId id, Instant now);
  void receive(Connection& connection, const Address& from, MutableBytes datagram, Instant now);

  void advance(Instant now);
  [[nodiscard]] Instant deadline() const { return deadline_; }

 private:
  struct Arrival {
    Connection connection;
    OutcomeQuery query;
    Instant give_up_at;
    Instant
        look_at;  ///< When to begin the next lookup; `never` during one, and once it has been told.
    std::optional<Pending<std::invoke_result_t<FindOutcome, OutcomeQuery>>> lookup;
  };

  void serve(Arrival& arrival, Instant now);

  FindOutcome find_;
  Executor executor_;
  DatagramSink* sink_;
  Forget forget_;
  std::map<PlayerId, Arrival>
      arrivals_;  ///< One for each player, so that none can crowd others out.
  Instant deadline_ = never;
};

}  // namespace backstep
