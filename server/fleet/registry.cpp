#include "server/fleet/registry.hpp"

#include <algorithm>

#include <backstep/state_hash.hpp>

namespace backstep {
namespace {

/// Each server reads every other's lease, so a large fleet does so less often.
constexpr Duration refresh_time_per_server = std::chrono::milliseconds{20};
constexpr std::size_t max_servers = 4096;

bool offer_the_same(const Registry::Peers::value_type& one,
                    const Registry::Peers::value_type& other) {
  return one.first == other.first && one.second.is_open == other.second.is_open &&
         one.second.builds == other.second.builds;
}

}  // namespace

ServerListing Registry::own_listing() const {
  ServerListing listing = services_->rooms.listing();
  listing.addresses = services_->addresses;
  return listing;
}

bool Registry::is_settled() const {
  return held_since_ != never && renewed_at_ - held_since_ >= lease_time &&
         services_->now() - renewed_at_ < lease_time;
}

void Registry::advance() {
  if (has_left_) renew_at_ = never;
  if (services_->now() >= deadline()) renew();
}

void Registry::renew() {
  const StoreKeys& keys = services_->keys;
  const Instant now = services_->now();
  Transaction renewal;
  renewal.renew(keys.lease(services_->self), lease_time);
  renewal.set(keys.lease(services_->self), encode(own_listing()), lease_time);
  renewal.add("SADD", keys.servers(), id_text(services_->self));
  renewal.renew(keys.servers());
  const bool refreshes = now >= refresh_at_;
  if (refreshes) {
    renewal.add("SMEMBERS", keys.servers());
    refresh_at_ = now + refresh_time_per_server * std::ssize(peers_);
  }

  is_renewing_ = true;
  renew_at_ = now + sync_interval;
  services_->store.submit_first(std::move(renewal), [=, this](const StoreOutcome& outcome) {
    on_renewed(now, outcome);
    if (outcome && refreshes) refresh(now, outcome->back());
  });
}

void Registry::on_renewed(Instant began, const StoreOutcome& outcome) {
  is_renewing_ = false;
  const bool was_down = std::exchange(is_down_, !outcome);
  if (!outcome) {
    held_since_ = never;
    if (!was_down)
      services_->log.write_limited(Severity::error, "store_down",
                                   {{"error", outcome.error().message}});
    return;
  }
  if (was_down || contacts_ == 0) services_->log.write_limited(Severity::info, "store_up", {});
  renewed_at_ = began;
  const bool had_lapsed = outcome->front().count() == 0;
  if (held_since_ != never && !had_lapsed) return;
  held_since_ = services_->now();
  ++contacts_;
  vanished_.clear();
}

void Registry::refresh(Instant began, const StoreReply& members) {
  std::vector<ServerId> servers;
  Transaction reading;
  for (const StoreReply& member : members.items) {
    const std::optional<ServerId> server = parse_id<ServerId>(member.text);
    if (!server || server == services_->self || servers.size() == max_servers) continue;
    servers.push_back(*server);
    reading.get(services_->keys.lease(*server));
  }
  services_->store.submit_first(std::move(reading), [=, this](const StoreOutcome& leases) {
    if (!leases) return;
    take_listings(servers, *leases);
    peers_seen_at_ = began;
  });
}

void Registry::take_listings(const std::vector<ServerId>& servers,
                             const std::vector<StoreReply>& leases) {
  Peers peers;
  std::map<ServerId, Instant> vanished;
  for (std::size_t i = 0; i < servers.size(); ++i) {
    std::optional<ServerListing> listing = ServerListing::decode(leases[i].text);
    if (!listing) {
      const auto known = vanished_.find(servers[i]);
      vanished[servers[i]] = known != vanished_.end() ? known->second : services_->now();
    } else if (listing->addresses.front() != services_->addresses.front()) {
      peers[servers[i]] = *std::move(listing);  // The lease of this server's last run may linger.
    }
  }
  if (!std::ranges::equal(peers, peers_, offer_the_same)) ++version_;
  peers_ = std::move(peers);
  vanished_ = std::move(vanished);
}

void Registry::leave(std::function<void()> done) {
  has_left_ = true;
  Transaction leaving;
  leaving.add("DEL", services_->keys.lease(services_->self));
  leaving.add("DEL", services_->keys.mail(services_->self));
  services_->store.submit(std::move(leaving),
                          [done = std::move(done)](const StoreOutcome& /*outcome*/) { done(); });
}

std::vector<ServerAddresses> Registry::fallbacks_for(RoomId room,
                                                     std::optional<std::uint64_t> build) const {
  // Rendezvous hashing.
  std::map<std::uint64_t, const ServerListing*> ranked;
  for (const auto& [id, peer] : peers_) {
    if (build ? peer.takes(*build) : peer.is_open)
      ranked[chain_digest(chain_digest(initial_digest, std::uint64_t(room)), std::uint64_t(id))] =
          &peer;
  }
  std::vector<ServerAddresses> servers;
  for (const auto& [rank, peer] : ranked) {
    if (servers.size() < max_fallbacks) servers.push_back(peer->addresses);
  }
  return servers;
}

}  // namespace backstep
