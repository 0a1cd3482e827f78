#pragma once

#include "server/fleet/registry.hpp"

namespace backstep {

/// Adds a match's result, and lists it, on condition that the store has none.
void publish_result(Transaction& transaction, const FleetServices& services, MatchId match,
                    std::string result);

/// The results of the whole fleet, which the store keeps for a day. Whenever the store may have
/// lost some, this gives it those of its own folder again.
class FleetResults {
 public:
  /// Both must outlive it.
  FleetResults(FleetServices& services, const Registry& registry)
      : services_(&services), registry_(&registry) {}

  // These two are as a ResultStore's, and call `done` once, perhaps at once.
  void fetch(MatchId match, std::function<void(Expected<std::string>)> done);
  void fetch_after(std::string_view cursor, std::function<void(Expected<ResultStore::Page>)> done);

  void advance();
  [[nodiscard]] Instant deadline() const;

 private:
  using Texts = std::vector<std::pair<MatchId, std::string>>;

  void read_page(std::vector<StreamItem> items, std::string cursor,
                 std::function<void(Expected<ResultStore::Page>)> done);
  void start_over() { contacts_ = 0; }
  void check_some();
  void publish_again(const Texts& results);

  FleetServices* services_;
  const Registry* registry_;
  std::uint64_t contacts_ = 0;      ///< The registry's.
  std::vector<MatchId> unchecked_;  ///< Oldest first.
  bool is_checking_ = false;
  std::optional<Pending<Texts>> reading_;
};

}  // namespace backstep
