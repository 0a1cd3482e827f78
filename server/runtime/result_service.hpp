#pragma once

#include "server/runtime/supervisor/supervisor.hpp"

namespace backstep {

/// Answers a backend's questions about results: from the data folder, or in a fleet from the store.
/// Each call is as a ResultStore's, and any thread may make it.
class ResultService {
 public:
  /// Both must outlive it.
  ResultService(ResultStore& results, Supervisor& supervisor)
      : results_(&results), supervisor_(&supervisor) {}

  Expected<std::string> fetch(MatchId match) {
    return or_else_the_fleets(results_->fetch(match), match);
  }
  Expected<std::string> json(MatchId match) {
    return or_else_the_fleets(results_->json(match), match);
  }
  Expected<ResultStore::Page> fetch_after(std::string_view cursor);

 private:
  Expected<std::string> or_else_the_fleets(Expected<std::string> own, MatchId match);

  ResultStore* results_;
  Supervisor* supervisor_;
};

}  // namespace backstep
