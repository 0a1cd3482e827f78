#include "server/fleet/transfer/sweeper.hpp"

namespace backstep {
namespace {

using namespace std::chrono_literals;

constexpr Duration sweep_interval = 1s;
/// Of one server's matches, chosen at random, so that the sweepers of a fleet seldom meet.
constexpr const char* sample_size = "32";

/// A server that is restarted within this time delivers its own results.
constexpr Duration delivery_patience = 5s;
/// After this much longer than the orphan time, no server is going to be able to play the match.
constexpr Duration hosting_patience = 10min;

}  // namespace

void Sweeper::advance() {
  const Instant now = services_->now();
  if (now < sweep_at_) return;
  sweep_at_ = now + sweep_interval;
  if (!round_.expired() || !registry_->is_settled()) return;
  const Round round = std::make_shared<bool>();
  round_ = round;
  sweep(services_->self, services_->orphan_time, round);
  for (const auto& [server, since] : registry_->vanished()) {
    if (now - since >= std::min(delivery_patience, services_->orphan_time))
      sweep(server, now - since, round);
  }
}

void Sweeper::sweep(ServerId server, Duration gone_for, const Round& round) {
  Transaction reading;
  reading.add("SRANDMEMBER", services_->keys.matches(server), sample_size);
  services_->store.submit(std::move(reading), [=, this](const StoreOutcome& replies) {
    if (!replies) return;
    for (const StoreReply& member : replies->front().items) {
      const std::optional<MatchId> match = parse_id<MatchId>(member.text);
      if (match && replicator_->find(*match) == nullptr) examine(server, *match, gone_for, round);
    }
    if (server == services_->self || !replies->front().items.empty()) return;
    Transaction unlisting;
    unlisting.expect(services_->keys.lease(server), "");
    unlisting.add("SREM", services_->keys.servers(), id_text(server));
    services_->store.submit(std::move(unlisting));
  });
}

void Sweeper::examine(ServerId server, MatchId match, Duration gone_for, const Round& round) {
  locate(*services_, match, [=, this](const Expected<Whereabouts>& found) {
    if (!found && found.error().code != ErrorCode::not_found) return;
    if (!found || !found->room || found->owner.server != server) {
      Transaction unlisting;
      unlisting.expect(services_->keys.owner(match), found ? found->owner_text : "");
      unlisting.add("SREM", services_->keys.matches(server), id_text(match));
      return services_->store.submit(std::move(unlisting));
    }
    // Its server may only have lost its way to the store, and not to its players.
    const Duration waited = gone_for - services_->orphan_time;
    if ((found->is_unfinished() && waited < Duration{}) || !takeovers_->is_orphan(*found)) return;
    const bool is_hopeless = waited >= hosting_patience && services_->rooms.listing().is_open;
    static_cast<void>(takeovers_->take(*found, is_hopeless, [round] {}));  // Another server may.
  });
}

}  // namespace backstep
