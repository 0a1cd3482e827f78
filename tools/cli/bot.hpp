#pragma once

#include <optional>
#include <string>
#include <vector>

#include <backstep/client/session.hpp>

#include "tools/bots/bot_inputs.hpp"
#include "tools/cli/table.hpp"
#include "tools/simulator/play_measures.hpp"

namespace backstep::cli {

/// One computer player, on the public SDK and a socket of its own.
class RunningBot {
 public:
  struct Plan {
    InputStyle inputs = InputStyle::game;
    std::uint64_t seed = 0;
    std::optional<Tick> goal;  ///< Otherwise the end of the match.
    std::optional<Tick> corrupt_at;
    std::vector<Outage> outages;  ///< From when it begins to play.
  };

  RunningBot(const BackstepGame& game, ClientOptions options, Plan plan);
  RunningBot(const RunningBot&) = delete;
  RunningBot& operator=(const RunningBot&) = delete;

  void run_frame(Instant now);

  [[nodiscard]] const Session& session() const { return session_; }

  /// Nothing while it is on its way; then whether it got there in agreement with the server.
  [[nodiscard]] const std::optional<Expected<>>& outcome() const { return outcome_; }
  /// Settles the outcome where it stands.
  void stop();
  [[nodiscard]] Row describe() const;

 private:
  struct Reached {
    Tick tick;
    std::uint64_t hash = 0;
  };

  ClientOptions watched(ClientOptions options);
  void apply_outages(Instant now);
  void time_pauses(Instant now);
  [[nodiscard]] std::optional<Expected<>> judge() const;

  Plan plan_;
  Impairment link_;
  std::optional<Tick> joined_at_;
  std::optional<Reached> reached_;
  Session session_;
  BotInputs<Session> inputs_;
  std::optional<Instant> began_;
  Tick newest_confirmed_;
  std::optional<Instant> confirmed_at_;  ///< Unless the match has stood still since, by its rules.
  Duration longest_pause_{};
  std::optional<Expected<>> outcome_;
};

}  // namespace backstep::cli
