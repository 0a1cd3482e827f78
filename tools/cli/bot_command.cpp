#include "tools/cli/bot_command.hpp"

#include <algorithm>
#include <csignal>
#include <deque>
#include <fstream>
#include <iostream>

#include <sys/resource.h>

#include "examples/catalog.hpp"
#include "tools/cli/bot.hpp"
#include "tools/load/frame_scheduler.hpp"

namespace backstep::cli {
namespace {

using namespace std::chrono_literals;
using Bots = std::deque<RunningBot>;

volatile std::sig_atomic_t stop_requested = 0;

Expected<Buffer> read_token(const std::string& path) {
  Buffer token(token_size + 1);
  std::ifstream file(path, std::ios::binary);
  if (!file) return Error{ErrorCode::io, "cannot read the token file '" + path + "'"};
  file.read(reinterpret_cast<char*>(token.data()), std::ssize(token));
  if (file.gcount() != token_size) {
    return Error{ErrorCode::invalid_argument,
                 "'" + path + "' is not a token, which has exactly 2,048 raw bytes"};
  }
  token.pop_back();
  return token;
}

/// A bot may have a socket of its own.
void allow_many_files() {
  rlimit limit{};
  getrlimit(RLIMIT_NOFILE, &limit);
  limit.rlim_cur = limit.rlim_max;
  setrlimit(RLIMIT_NOFILE, &limit);
}

/// Empty if the token is to say.
std::string server_of(const BotFlags& flags) {
  return flags.server.empty() && flags.token_file.empty() ? ServerOptions{}.listen : flags.server;
}

Expected<> make_bots(const BotFlags& flags, const BackstepGame& game, FrameScheduler& scheduler,
                     Bots& bots) {
  const PlayFlags& play = flags.play;
  const auto links = parse_links(play.links, flags.count);
  if (!links) return links.error();
  const auto outages = parse_outages(play.outages, flags.count);
  if (!outages) return outages.error();
  const Expected<Buffer> token = flags.token_file.empty() ? Buffer{} : read_token(flags.token_file);
  if (!token) return token.error();
  if (!token->empty() && flags.count > 1) {
    return Error{ErrorCode::invalid_argument, "a token admits one player, so --count must be 1"};
  }

  if (flags.ticks && flags.corrupt_at > flags.ticks) {
    return Error{ErrorCode::invalid_argument,
                 "--corrupt-at is past --ticks, so it would never happen"};
  }

  allow_many_files();
  Random seeds(play.seed);
  for (std::size_t i = 0; i < flags.count; ++i) {
    ClientOptions options{.room = flags.room,
                          .match_options = play.match_options,
                          .spectate = flags.spectate,
                          .protocol_id = flags.protocol_id,
                          .token = *token,
                          .data_folder = play.game_data,
                          .impairment = (*links)[i]};
    options.transport = scheduler.transport_for(i);
    if (!options.transport) options.server = server_of(flags);
    if (flags.rooms > 1) {
      options.room =
          (flags.room.empty() ? "room" : flags.room) + "-" + std::to_string(i % flags.rooms);
    }
    if (flags.player) options.player = PlayerId{*flags.player + i};
    RunningBot::Plan plan{.inputs = play.inputs, .seed = seeds.next64()};
    if (flags.ticks) plan.goal = Tick{*flags.ticks};
    if (flags.corrupt_at && i == 0) plan.corrupt_at = Tick{*flags.corrupt_at};
    std::ranges::copy_if(*outages, std::back_inserter(plan.outages),
                         [i](const Outage& outage) { return outage.player == i; });
    bots.emplace_back(game, std::move(options), std::move(plan));
  }
  return {};
}

/// Tells a person, now and then, how the bots are doing.
class Commentary {
 public:
  void update(const Bots& bots, Instant now) {
    const Session& first = bots.front().session();
    if (const auto corruption = told_corruption_ ? std::nullopt : first.corruption()) {
      told_corruption_ = true;
      std::cout << "bot 0: flipped a bit of " << corruption->field << " at tick "
                << corruption->tick.number << '\n'
                << std::flush;
    }
    if (told_corruption_ && !told_repair_ && first.settled()) {
      told_repair_ = true;
      std::cout << "bot 0: repaired by "
                << (first.stats().repaired_by_snapshot > 0 ? "snapshot" : "rollback") << '\n'
                << std::flush;
    }
    if (now < next_at_) return;
    next_at_ = now + 1s;
    std::uint64_t rollbacks = 0;
    for (const RunningBot& bot : bots) rollbacks += bot.session().stats().rollbacks;
    const auto playing =
        std::ranges::count_if(bots, [](const RunningBot& bot) { return bot.session().playing(); });
    std::cout << "tick " << first.confirmed_tick().number << ": " << playing << " of "
              << bots.size() << " playing, " << rollbacks << " rollbacks\n"
              << std::flush;
  }

 private:
  Instant next_at_ = std::chrono::steady_clock::now() + 1s;
  bool told_corruption_ = false;
  bool told_repair_ = false;
};

void play(FrameScheduler& scheduler, Bots& bots, bool quiet) {
  Commentary commentary;
  bool any_failed = false;
  // One that is waiting for players may be waiting for one that has failed.
  const auto on_its_way = [&](const RunningBot& bot) {
    return !bot.outcome() && (!any_failed || bot.session().status() != ClientStatus::waiting);
  };
  while (stop_requested == 0 && std::ranges::any_of(bots, on_its_way)) {
    scheduler.run_frames([&](std::size_t index, Instant now) {
      RunningBot& bot = bots[index];
      bot.run_frame(now);
      any_failed |= bot.outcome() && !*bot.outcome();
    });
    if (!quiet) commentary.update(bots, std::chrono::steady_clock::now());
  }
}

}  // namespace

Expected<> run_bots(const BotFlags& flags) {
  const Expected<BackstepGame> table = find_game(flags.play.game);
  if (!table) return table.error();
  const Expected<GameHandle> game = LoadedGame::open(*table);
  if (!game) return game.error();
  Expected<FrameScheduler> scheduler =
      FrameScheduler::create(flags.count, server_of(flags), (*game)->duration_of(1));
  if (!scheduler) return scheduler.error();
  Bots bots;
  if (auto made = make_bots(flags, *table, *scheduler, bots); !made) return made;

  for (const int number : {SIGINT, SIGTERM}) {
    static_cast<void>(std::signal(number, [](int) { stop_requested = 1; }));
  }
  play(*scheduler, bots, flags.play.json);

  std::vector<Row> rows;
  std::vector<Error> failures;
  for (RunningBot& bot : bots) {
    // What ended a bot by itself says more than that another had to be stopped.
    const auto place = bot.outcome() ? failures.begin() : failures.end();
    bot.stop();
    if (!*bot.outcome()) failures.insert(place, bot.outcome()->error());
    const MatchEnd* const end = bot.session().match_end();
    if (!bot.session().has_state() && end == nullptr && !flags.play.json) continue;
    Row& row = rows.emplace_back(bot.describe());
    if (!flags.play.json) continue;
    const ClientStats stats = bot.session().stats();
    row.insert(row.end(), {{"frames", stats.frames},
                           {"datagrams", stats.datagrams_sent + stats.datagrams_received},
                           {"payload_bytes", stats.bytes_sent + stats.bytes_received},
                           {"status", std::string(to_string(bot.session().status()))}});
    if (end != nullptr) row.push_back({"result_bytes", base64_text(end->result)});
  }
  if (!rows.empty()) print_rows(rows, flags.play.json);
  if (failures.empty()) return {};
  if (bots.size() > 1) {
    failures[0].message += " (" + std::to_string(failures.size()) + " of " +
                           std::to_string(bots.size()) + " bots failed)";
  }
  return failures[0];
}

}  // namespace backstep::cli
