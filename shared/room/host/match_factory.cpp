#include "room/host/match_factory.hpp"

#include <new>

namespace backstep {
namespace {

/// Long enough for a desync's report to arrive over the worst link.
constexpr Duration history_span = std::chrono::seconds{4};

Expected<Match> create_match(const RoomServices& services, const GameData& data,
                             const std::string& options) {
  const HistoryBudget budget{static_cast<std::size_t>(services.game->ticks_in(history_span)),
                             services.settings.history_bytes};
  return Match::create(services.game, data, options, budget);
}

}  // namespace

std::size_t memory_needed(const RoomServices& services, const Match& match) {
  constexpr std::size_t snapshots_in_transit = 5;
  constexpr std::size_t keyframes = 7;
  constexpr std::size_t for_each_seat = 16 << 10;
  constexpr std::size_t for_each_delayed_tick = 128;
  constexpr std::size_t for_the_rest = 128 << 10;
  const GameInstance& instance = match.instance();
  const auto delayed_ticks =
      static_cast<std::size_t>(services.game->ticks_in(services.settings.spectator_delay));
  const std::size_t snapshots = snapshots_in_transit + (delayed_ticks > 0 ? keyframes : 0);
  return match.history().capacity() + instance.copy_capacity() +
         snapshots * instance.state_capacity() + delayed_ticks * for_each_delayed_tick +
         services.game->table().max_players * for_each_seat + for_the_rest;
}

Error out_of_memory() {
  return {ErrorCode::room_full, "the server has no memory for another room; see --memory-limit"};
}

MadeMatch make_new_match(RoomServices& services, RoomObserver& observer, const GameData& data,
                         MatchSetup setup, const std::function<Expected<Buffer>()>& load_save) try {
  // The save first, since loading it takes an instance, and a game in globals has only one.
  const Expected<Buffer> saved = load_save ? load_save() : Buffer{};
  if (!saved) return saved.error();
  Expected<Match> match = create_match(services, data, setup.options);
  if (!match) return match.error();
  const Expected<> begun = load_save ? match->start_from(*saved) : match->start(setup);
  if (!begun) return begun.error();
  return std::make_shared<HostedMatch>(services, observer, std::move(setup), *std::move(match));
} catch (const std::bad_alloc&) {
  return out_of_memory();
}

MadeMatch make_recovered_match(RoomServices& services, RoomObserver& observer, const GameData& data,
                               Checkpoint& checkpoint, std::shared_ptr<HostedMatch> earlier,
                               Instant now) try {
  const MatchSetup& setup = checkpoint.room.setup;
  if (setup.data_fingerprint != data.fingerprint) {
    return Error{ErrorCode::incompatible, "the game's data has changed since the match began"};
  }
  std::shared_ptr<HostedMatch> hosted = std::move(earlier);
  if (!hosted || !hosted->can_follow(checkpoint)) {
    hosted.reset();  // A game in globals has only one instance.
    Expected<Match> match = create_match(services, data, setup.options);
    if (!match) return match.error();
    if (auto restored = match->restore(checkpoint.snapshot); !restored) return restored.error();
    hosted = std::make_shared<HostedMatch>(services, observer, setup, *std::move(match));
  }
  if (auto caught_up = hosted->catch_up(checkpoint, now); !caught_up) return caught_up.error();
  return hosted;
} catch (const std::bad_alloc&) {
  return out_of_memory();
}

Expected<> try_match_options(const GameHandle& game, const std::string& options) {
  const Expected<GameData> data = game->load_data(options);
  if (!data) return data.error();
  Expected<Match> match = Match::create(game, *data, options);
  if (!match) return match.error();
  return match->start({.options = options, .data_fingerprint = data->fingerprint});
}

}  // namespace backstep
