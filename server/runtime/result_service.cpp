#include "server/runtime/result_service.hpp"

namespace backstep {

Expected<std::string> ResultService::or_else_the_fleets(Expected<std::string> own, MatchId match) {
  if (own || own.error().code != ErrorCode::not_found || !supervisor_->is_in_fleet()) return own;
  const Expected<std::string> found = supervisor_->ask<std::string>(
      [this, match](const auto& answer) { supervisor_->fleet().fetch_result(match, answer); });
  // A server that has stopped still answers from its folder.
  return found || found.error().code != ErrorCode::closed ? found : own;
}

Expected<ResultStore::Page> ResultService::fetch_after(std::string_view cursor) {
  if (!supervisor_->is_in_fleet()) return results_->fetch_after(cursor);
  return supervisor_->ask<ResultStore::Page>(
      [this, cursor = std::string(cursor)](const auto& answer) {
        supervisor_->fleet().fetch_results(cursor, answer);
      });
}

}  // namespace backstep
