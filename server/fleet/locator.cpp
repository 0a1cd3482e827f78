#include "server/fleet/locator.hpp"

namespace backstep {
namespace {

Error not_in_the_fleet() { return {ErrorCode::not_found, "the fleet knows of no such room"}; }

void add_lease(FleetServices& services, Whereabouts found, Located done) {
  const std::string key = services.keys.lease(found.owner.server);
  Transaction reading;
  reading.get(key);
  reading.add("PTTL", key);
  services.store.submit(std::move(reading), [found = std::move(found), done = std::move(done)](
                                                const StoreOutcome& replies) mutable {
    if (!replies) return done(store_is_down());
    found.lease = ServerListing::decode((*replies)[0].text);
    found.lease_left = std::chrono::milliseconds((*replies)[1].count());
    done(std::move(found));
  });
}

}  // namespace

void locate(FleetServices& services, MatchId match, Located done) {
  const StoreKeys& keys = services.keys;
  Transaction reading;
  reading.get(keys.result(match));
  reading.get(keys.owner(match));
  reading.get(keys.record(match));
  reading.add("STRLEN", keys.replay(match));
  services.store.submit(
      std::move(reading), [&services, match, done = std::move(done)](const StoreOutcome& replies) {
        if (!replies) return done(store_is_down());
        Whereabouts found{.match = match,
                          .result = (*replies)[0].text,
                          .replay_size = (*replies)[3].count(),
                          .owner_text = (*replies)[1].text,
                          .room_text = (*replies)[2].text};
        const std::optional<MatchOwner> owner = MatchOwner::decode(found.owner_text);
        if (owner) found.room = StoredRoom::decode(found.room_text);
        if (found.room) {
          found.owner = *owner;
          return add_lease(services, std::move(found), done);
        }
        done(found.result.empty() ? Expected<Whereabouts>(not_in_the_fleet()) : std::move(found));
      });
}

void locate(FleetServices& services, const OutcomeQuery& query, Located done) {
  if (query.match) return locate(services, *query.match, std::move(done));
  Transaction reading;
  reading.get(services.keys.room(query.room_id, query.room));
  services.store.submit(
      std::move(reading), [&services, done = std::move(done)](const StoreOutcome& replies) {
        if (!replies) return done(store_is_down());
        const std::optional<MatchId> match = parse_id<MatchId>(replies->front().text);
        if (!match) return done(not_in_the_fleet());
        locate(services, *match, done);
      });
}

}  // namespace backstep
