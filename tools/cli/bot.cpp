#include "tools/cli/bot.hpp"

#include <algorithm>

namespace backstep::cli {
namespace {

Row describe(const Mismatch& mismatch) {
  Row row{{"mismatch", std::string(to_string(mismatch.kind))},
          {"older", std::string(to_string(mismatch.older))},
          {"client_version", std::uint64_t{mismatch.client_version}},
          {"server_version", std::uint64_t{mismatch.server_version}}};
  if (mismatch.file.empty()) return row;
  row.insert(row.end(), {{"file", mismatch.file},
                         {"file_difference", std::string(to_string(mismatch.file_difference))}});
  return row;
}

}  // namespace

RunningBot::RunningBot(const BackstepGame& game, ClientOptions options, Plan plan)
    : plan_(std::move(plan)),
      link_(options.impairment),
      session_(game, watched(std::move(options))),
      inputs_(session_, plan_.inputs, plan_.seed) {
  if (plan_.corrupt_at) session_.corrupt(*plan_.corrupt_at, plan_.seed);
}

ClientOptions RunningBot::watched(ClientOptions options) {
  if (!plan_.goal) return options;
  // A snapshot may skip the goal, or go back before it. The first agreed tick from there on counts.
  options.play.on_confirmed = [this](const ConfirmedTick& confirmed) {
    if (!joined_at_) joined_at_ = confirmed.tick;
    if (confirmed.tick <= *plan_.goal) reached_.reset();
    if (confirmed.tick >= *plan_.goal && confirmed.agreed && !reached_) {
      reached_ = {confirmed.tick, confirmed.hash};
    }
  };
  return options;
}

void RunningBot::run_frame(Instant now) {
  if (!plan_.outages.empty()) apply_outages(now);
  inputs_.attend_hold(session_.confirmed_tick());
  session_.update(inputs_);
  time_pauses(now);
  if (!outcome_) outcome_ = judge();
}

void RunningBot::time_pauses(Instant now) {
  using enum ClientStatus;
  const ClientStatus status = session_.status();
  if (status == held || status == finished || status == loading) confirmed_at_.reset();
  const Tick confirmed = session_.confirmed_tick();
  if (std::exchange(newest_confirmed_, confirmed) == confirmed || status != playing) return;
  longest_pause_ = std::max(longest_pause_, now - confirmed_at_.value_or(now));
  confirmed_at_ = now;
}

void RunningBot::apply_outages(Instant now) {
  if (!began_ && !session_.playing()) return;
  began_ = began_.value_or(now);
  const bool out =
      std::ranges::any_of(plan_.outages, [elapsed = now - *began_](const Outage& outage) {
        return elapsed >= outage.start && elapsed < outage.start + outage.length;
      });
  session_.set_impairment(out ? Impairment{.loss = 1} : link_);
}

std::optional<Expected<>> RunningBot::judge() const {
  if (joined_at_ > plan_.goal) {
    return Error{ErrorCode::closed, "the match was at tick " + std::to_string(joined_at_->number) +
                                        " already, past tick " +
                                        std::to_string(plan_.goal->number)};
  }
  const MatchEnd* const end = session_.match_end();
  // One tick's check is short; with the next two it is beyond doubt.
  const bool vouched = reached_ && session_.confirmed_tick() >= reached_->tick + 2;
  if ((vouched || end != nullptr) && (session_.settled() || session_.error() != nullptr)) {
    if (reached_ || !plan_.goal) return Expected<>{};
    // One that comes back after its room has closed is told the end, but not the ticks it missed.
    const std::string why =
        end->tick < *plan_.goal ? ", before tick " : ", while the bot was away, so it missed tick ";
    return Error{ErrorCode::closed, "the match ended at tick " + std::to_string(end->tick.number) +
                                        why + std::to_string(plan_.goal->number)};
  }
  if (session_.error() != nullptr) return *session_.error();
  return std::nullopt;
}

void RunningBot::stop() {
  if (outcome_) return;
  const bool agrees = session_.confirmed_tick() > Tick{0} && session_.settled();
  outcome_ = agrees && !plan_.goal ? Expected<>{}
                                   : Error{ErrorCode::closed, "stopped before it got there"};
}

Row RunningBot::describe() const {
  const ClientStats stats = session_.stats();
  const Reached at =
      reached_.value_or(Reached{session_.confirmed_tick(), session_.confirmed_hash()});
  Row row{{"seat", {}},
          {"tick", at.tick.number},
          {"hash", hash_text(at.hash)},
          {"stalled_frames", stats.stalled_frames},
          {"late_inputs", stats.late_inputs},
          {"rollbacks", stats.rollbacks},
          {"rollback_mean", stats.rollback_mean},
          {"rollback_p99", stats.rollback_p99},
          {"desyncs", stats.desyncs},
          {"reconnects", stats.reconnects},
          {"longest_pause_ms", std::int64_t{longest_pause_ / std::chrono::milliseconds{1}}}};
  if (!session_.has_state()) row[1].value = row[2].value = {};
  if (!session_.seats().empty()) row[0].value = std::uint64_t{session_.seats().front().index};
  if (const MatchEnd* const end = session_.match_end()) {
    row.insert(row.end(), {{"end", std::string(to_string(end->reason))},
                           {"end_tick", end->tick.number},
                           {"digest", hash_text(end->digest)}});
  }
  if (const Mismatch* const mismatch = session_.mismatch()) {
    const Row cells = cli::describe(*mismatch);
    row.insert(row.end(), cells.begin(), cells.end());
  }
  if (const std::optional<Corruption> corruption = session_.corruption()) {
    row.push_back({"corrupted_field", corruption->field});
  }
  return row;
}

}  // namespace backstep::cli
