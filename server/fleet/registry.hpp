#pragma once

#include <map>

#include "server/fleet/fleet_services.hpp"

namespace backstep {

/// Keeps this server's lease, and knows the others'. It is also what says whether the store is up.
class Registry {
 public:
  using Peers = std::map<ServerId, ServerListing>;

  /// `services` must outlive it.
  explicit Registry(FleetServices& services) : services_(&services) {}

  void advance();
  [[nodiscard]] Instant deadline() const { return is_renewing_ ? never : renew_at_; }
  /// Has the next advance() renew the lease and read the others', as something has changed.
  void hurry() { renew_at_ = refresh_at_ = Instant::min(); }
  /// Gives the lease up for good, and calls `done` whatever comes of that.
  void leave(std::function<void()> done);

  /// Not before the first try has failed.
  [[nodiscard]] bool is_down() const { return is_down_; }
  /// Rises each time that the lease begins anew. The store may have forgotten anything by then, and
  /// other servers may have taken any room.
  [[nodiscard]] std::uint64_t contacts() const { return contacts_; }
  /// Whether it has held its lease for a whole lease time. Every server that is alive has then had
  /// its chance to tell the store what it owns.
  [[nodiscard]] bool is_settled() const;

  [[nodiscard]] ServerListing own_listing() const;
  /// As they were last seen.
  [[nodiscard]] const Peers& peers() const { return peers_; }
  /// When they were, or rather when that was asked.
  [[nodiscard]] Instant peers_seen_at() const { return peers_seen_at_; }
  /// Rises when fallbacks_for() may have changed.
  [[nodiscard]] std::uint64_t version() const { return version_; }
  /// The servers that are listed and have no lease, and since when that has been known.
  [[nodiscard]] const std::map<ServerId, Instant>& vanished() const { return vanished_; }

  /// Different rooms get different servers, and few change when a server comes or goes. Without a
  /// build, any that is open will do.
  [[nodiscard]] std::vector<ServerAddresses> fallbacks_for(
      RoomId room, std::optional<std::uint64_t> build) const;

 private:
  void renew();
  void on_renewed(Instant began, const StoreOutcome& outcome);
  void refresh(Instant began, const StoreReply& members);
  void take_listings(const std::vector<ServerId>& servers, const std::vector<StoreReply>& leases);

  FleetServices* services_;
  Instant renew_at_ = Instant::min();
  Instant refresh_at_ = Instant::min();
  bool is_renewing_ = false;
  bool is_down_ = false;
  bool has_left_ = false;
  std::uint64_t contacts_ = 0;
  Instant held_since_ = never;
  Instant renewed_at_ = Instant::min();

  Peers peers_;
  Instant peers_seen_at_ = Instant::min();
  std::uint64_t version_ = 0;
  std::map<ServerId, Instant> vanished_;
};

}  // namespace backstep
