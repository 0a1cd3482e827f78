// The first run of a check: it plays the match as a server does, and writes down every state.

#include <algorithm>
#include <cerrno>
#include <chrono>
#include <fstream>
#include <functional>
#include <system_error>

#include <backstep/testing.hpp>

#include "replay/replay_encoder.hpp"
#include "replay/replay_player.hpp"
#include "tools/check/tick_generator.hpp"
#include "tools/check/traces.hpp"

namespace backstep {
namespace {

constexpr std::uint64_t max_trace_size = std::uint64_t{2} << 30;

/// Gives the next tick's record, or nothing once there are no more.
using Records = std::function<Expected<std::optional<Bytes>>()>;

class TraceFile {
 public:
  explicit TraceFile(const std::string& path) : path_(path), file_(path, std::ios::binary) {}

  Expected<> append(const Buffer& bytes) {
    size_ += bytes.size();
    if (size_ > max_trace_size) {
      return Error{ErrorCode::limit_exceeded, "a trace is limited to 2 GiB: play fewer ticks"};
    }
    file_.write(reinterpret_cast<const char*>(bytes.data()), std::streamsize(bytes.size()));
    if (file_.flush()) return {};
    return Error{ErrorCode::io,
                 "cannot write '" + path_ + "': " + std::generic_category().message(errno)};
  }

 private:
  std::string path_;
  std::ofstream file_;
  std::uint64_t size_ = 0;
};

void count(const TickMessages& messages, Coverage& coverage) {
  ++coverage.ticks;
  coverage.joins += std::ssize(messages.joins);
  coverage.leaves += std::ssize(messages.leaves);
  coverage.commands += std::ssize(messages.commands);
}

Expected<Coverage> play(Match& match, const MatchSetup& setup, const Records& records,
                        std::int64_t ticks, const std::string& path) {
  const std::chrono::system_clock::time_point now = std::chrono::system_clock::now();
  const ReplayHeader header{.game = match.instance().game().identity(),
                            .setup = setup,
                            .unix_seconds = std::chrono::system_clock::to_time_t(now)};
  ReplayEncoder encoder = ReplayEncoder::start(header, match.snapshot());
  TraceFile file(path);
  Coverage coverage;
  while (coverage.ticks < ticks && !match.timeline().flags().finished) {
    if (const Expected<> wrote = file.append(encoder.take()); !wrote) return wrote.error();
    const std::string when = "on tick " + std::to_string(match.tick().number + 1) + ", ";
    const Expected<std::optional<Bytes>> record = records();
    if (record && !*record) break;
    if (const Expected<> done = record ? match.advance(**record) : record.error(); !done) {
      return Error{done.error().code, when + done.error().message};
    }
    count(match.timeline().messages(), coverage);
    encoder.tick(match.tick(), **record, match.timeline().digest());
    encoder.snapshot(match.snapshot());
  }
  const bool finished = match.timeline().flags().finished;
  encoder.end({match.tick(), match.timeline().digest(),
               finished ? EndReason::finished : EndReason::stopped,
               match.instance().requests().result});
  if (const Expected<> wrote = file.append(encoder.take()); !wrote) return wrote.error();
  return coverage;
}

Expected<Coverage> play_generated(const GameHandle& game, const CheckOptions& options) {
  const BackstepGame& table = game->table();
  const std::uint32_t players = options.players.value_or(
      std::clamp(CheckOptions::default_players, table.min_players, table.max_players));
  if (players < table.min_players || players > table.max_players) {
    return Error{ErrorCode::invalid_argument, game->identity().name + " takes from " +
                                                  std::to_string(table.min_players) + " to " +
                                                  std::to_string(table.max_players) + " players"};
  }
  const Expected<GameData> data = game->load_data(options.match_options);
  if (!data) return data.error();
  const MatchSetup setup{.seed = options.seed,
                         .options = options.match_options,
                         .data_fingerprint = data->fingerprint};
  Expected<Match> match = Match::create(game, *data, setup.options);
  if (!match) return match.error();
  if (const Expected<> started = match->start(setup); !started) return started.error();

  const std::int64_t ticks =
      options.ticks.value_or(CheckOptions::default_seconds * table.tick_rate);
  TickGenerator generator(*match, {.seed = options.seed,
                                   .players = players,
                                   .leaves_from = Tick{ticks - ticks / 4},
                                   .use_bot = !options.random_inputs});
  return play(*match, setup, [&] { return generator.next(); }, ticks, options.trace);
}

Expected<Coverage> play_recorded(const GameHandle& game, const CheckOptions& options) {
  if (std::error_code absent; std::filesystem::equivalent(options.replay, options.trace, absent)) {
    return Error{ErrorCode::invalid_argument, "the trace would overwrite the replay it is made of"};
  }
  Expected<ReplayFile> file = ReplayFile::open(options.replay);
  Expected<ReplayPlayer> player =
      file ? ReplayPlayer::create(game, *std::move(file)) : file.error();
  if (!player) return Error{player.error().code, options.replay + ": " + player.error().message};

  // The player only loads the first state. It would refuse a build that computes something else,
  // which is the very thing that a trace is for.
  Match& match = player->match();
  ReplayFile& replay = player->file();
  const auto records = [&]() -> Expected<std::optional<Bytes>> {
    if (!has_tick(replay, match.tick() + 1)) return std::optional<Bytes>();
    const Expected<StoredTick> stored = replay.read_tick(match.tick() + 1);
    if (!stored) return stored.error();
    return std::optional(stored->record);
  };
  return play(match, replay.header().setup, records, options.ticks.value_or(INT64_MAX),
              options.trace);
}

}  // namespace

Expected<Coverage> write_trace(const BackstepGame& game, const CheckOptions& options) {
  if (options.trace.empty()) return Error{ErrorCode::invalid_argument, "the trace needs a name"};
  if (options.ticks && *options.ticks < 1) {
    return Error{ErrorCode::invalid_argument, "there must be at least one tick to play"};
  }
  const Expected<GameHandle> loaded = LoadedGame::open(game, options.data_folder);
  if (!loaded) return loaded.error();
  return options.replay.empty() ? play_generated(*loaded, options)
                                : play_recorded(*loaded, options);
}

}  // namespace backstep
