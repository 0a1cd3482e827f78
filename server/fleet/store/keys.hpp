#pragma once

#include <string>

#include "server/fleet/store/records.hpp"
#include "text/values.hpp"

namespace backstep {

/// For how long a folder that comes back learns that its match has gone on, once the result is
/// gone.
inline constexpr Duration taken_lifetime = std::chrono::days{90};

/// The names of what a fleet keeps in its store. docs/fleet.md says what each holds.
class StoreKeys {
 public:
  /// Fleets with different ids may share a store.
  explicit StoreKeys(std::uint64_t fleet) : prefix_("backstep:1:" + hash_text(fleet) + ':') {}

  [[nodiscard]] std::string servers() const { return prefix_ + "servers"; }
  [[nodiscard]] std::string lease(ServerId server) const { return of("lease:", server); }
  [[nodiscard]] std::string matches(ServerId server) const { return of("matches:", server); }
  [[nodiscard]] std::string mail(ServerId server) const { return of("mail:", server); }

  /// The latest match of that opening of a room, or with an id of zero, of any.
  [[nodiscard]] std::string room(RoomId id, const std::string& name) const {
    return of("room:", id) + ':' + name;
  }

  /// The other way round: the id of the opening that has or had the match.
  [[nodiscard]] std::string opening(MatchId match, const std::string& name) const {
    return of("opening:", match) + ':' + name;
  }

  [[nodiscard]] std::string owner(MatchId match) const { return of("owner:", match); }
  [[nodiscard]] std::string record(MatchId match) const { return of("record:", match); }
  [[nodiscard]] std::string replay(MatchId match) const { return of("replay:", match); }
  /// Two take turns.
  [[nodiscard]] std::string checkpoint(MatchId match, bool second) const {
    return of(second ? "checkpoint-1:" : "checkpoint-0:", match);
  }
  [[nodiscard]] std::string taken(MatchId match) const { return of("taken:", match); }
  [[nodiscard]] std::string result(MatchId match) const { return of("result:", match); }
  [[nodiscard]] std::string results() const { return prefix_ + "results"; }

 private:
  [[nodiscard]] std::string of(const char* kind, auto id) const {
    return prefix_ + kind + id_text(id);
  }

  std::string prefix_;
};

}  // namespace backstep
