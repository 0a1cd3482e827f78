#include "server/runtime/build_service.hpp"

namespace backstep {

Expected<BuildReport> BuildService::report() {
  return supervisor_->ask<BuildReport>([this](const auto& answer) {
    const auto entry_for = [this](const BuildRef& build) {
      return BuildReport::Entry{build->name, build->game,
                                supervisor_->rooms().count_rooms_of(*build)};
    };
    BuildCatalog::Listing listing = builds_->list();
    BuildReport report{.problems = std::move(listing.problems)};
    std::ranges::transform(listing.active, std::back_inserter(report.active), entry_for);
    std::ranges::transform(listing.retired, std::back_inserter(report.retired), entry_for);
    std::erase_if(report.retired, [](const BuildReport::Entry& entry) { return entry.rooms == 0; });
    answer(std::move(report));
  });
}

void BuildService::reload(const Reloaded& done) {
  const bool is_posted = thread_.post([this, done] {
    const Expected<> reloaded = builds_->reload();
    builds_->remove_unused_copies();
    done(reloaded ? report() : reloaded.error());
  });
  if (!is_posted)
    done(Error{ErrorCode::timed_out,
               "too many reloads are waiting, or the server is shutting down"});
}

void BuildService::stop() {
  builds_->cancel();
  thread_.finish();
}

}  // namespace backstep
