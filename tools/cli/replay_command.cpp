#include "tools/cli/replay_command.hpp"

#include <algorithm>
#include <iostream>
#include <thread>

#include <unistd.h>

#include "text/state_json.hpp"

namespace backstep::cli {
namespace {

/// A bar on standard error, if that is a terminal.
class ProgressBar {
 public:
  explicit ProgressBar(std::int64_t total) : total_(std::max<std::int64_t>(total, 1)) {}
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;
  ~ProgressBar() {
    if (visible_) std::cerr << "\r\x1b[K";
  }

  void show(std::int64_t done) {
    constexpr std::int64_t width = 50;
    const std::int64_t percent = done * 100 / total_;
    if (!visible_ || percent == shown_) return;
    shown_ = percent;
    std::string bar(percent * width / 100, '#');
    bar.resize(width, '.');
    std::cerr << "\r[" + bar + "] " + std::to_string(percent) + "%";
  }

 private:
  bool visible_ = isatty(STDERR_FILENO) != 0;
  std::int64_t total_;
  std::int64_t shown_ = -1;
};

std::int64_t count_gaps(const ReplayFile& file) {
  return std::ranges::count(file.chapters(), false, &ReplayFile::Chapter::follows) - 1;
}

void note_if_cut_short(const std::string& path, const ReplayFile& file) {
  if (file.end() || file.fatal_call()) return;
  std::cerr << "backstep: " << printable(path) << " is cut short, or still being written: it plays"
            << " up to tick " << file.last_tick().number << '\n';
}

/// A replay that is being written lags its match by up to a second, so a tick that a client has
/// just confirmed is worth a short wait.
void await_chosen_tick(const ReplayFlags& flags) {
  using namespace std::chrono_literals;
  constexpr auto patience = 2s;
  const auto is_on_its_way = [&] {
    std::error_code error;
    const auto written = std::filesystem::last_write_time(flags.file, error);
    if (error || std::chrono::file_clock::now() - written > patience) return false;
    const Expected<ReplayFile> file = ReplayFile::open(flags.file, ReplayFile::OnDamage::defer);
    return file && !file->end() && file->last_tick().number < *flags.tick;
  };
  const auto deadline = std::chrono::steady_clock::now() + patience;
  while (flags.tick && std::chrono::steady_clock::now() < deadline && is_on_its_way()) {
    std::this_thread::sleep_for(50ms);
  }
}

Expected<Tick> chosen_tick(const ReplayFlags& flags, const ReplayFile& file) {
  const Tick tick{flags.tick.value_or(file.last_tick().number)};
  const ReplayFile::Chapter& chapter = file.chapters()[file.chapter_at(tick)];
  if (tick >= chapter.first && tick <= chapter.last) return tick;
  const bool in_gap = tick > file.first_tick() && tick < file.last_tick();
  return Error{ErrorCode::invalid_argument,
               "the replay has no tick " + std::to_string(tick.number) +
                   (in_gap ? ": it has a gap after tick " + std::to_string(chapter.last.number)
                           : ": it goes from " + std::to_string(file.first_tick().number) + " to " +
                                 std::to_string(file.last_tick().number))};
}

Expected<> print_info(const ReplayFlags& flags) {
  const Expected<ReplayFile> file = ReplayFile::open(flags.file);
  if (!file) return file.error();
  const ReplayHeader& header = file->header();
  const auto length = static_cast<double>(file->last_tick() - file->first_tick());
  Row row = cli::describe(header);
  row.insert(row.end(), {{"build", header.game.build},
                         {"build_fingerprint", hash_text(fingerprint(header.game))},
                         {"data_fingerprint", hash_text(header.setup.data_fingerprint)},
                         {"recorded_by", std::string(header.by_client ? "client" : "server")},
                         {"tick_rate", std::uint64_t{header.game.tick_rate}},
                         {"first_tick", file->first_tick().number},
                         {"ticks", file->last_tick().number},
                         {"seconds", length / header.game.tick_rate},
                         {"snapshots", std::uint64_t{file->chapters().size()}},
                         {"gaps", count_gaps(*file)},
                         {"cut_short", !file->end()}});
  if (const std::optional<MatchEnd>& end = file->end()) {
    row.insert(row.end(),
               {{"end", std::string(to_string(end->reason))}, {"digest", hash_text(end->digest)}});
  }
  if (const std::optional<FatalCall>& fatal = file->fatal_call()) {
    row.insert(row.end(), {{"fatal_call", std::string(to_string(fatal->call))},
                           {"fatal_tick", fatal_tick(*file).number}});
  }
  print_record(row, flags.json);
  return {};
}

Expected<std::uint64_t> verify_for_hash(ReplayPlayer& player, Tick tick) {
  const Tick first = player.file().first_tick();
  ProgressBar progress(player.file().last_tick() - first);
  std::uint64_t hash = 0;
  const Expected<> verified = verify(player, [&](const Match& match) {
    if (match.tick() == tick) hash = match.hash();
    progress.show(match.tick() - first);
  });
  if (!verified) return verified.error();
  return hash;
}

Expected<> print_verdict(const ReplayFlags& flags) {
  await_chosen_tick(flags);
  Expected<ReplayPlayer> player = open_replay(flags.file, flags.game);
  if (!player) return player.error();
  const ReplayFile& file = player->file();
  note_if_cut_short(flags.file, file);
  const Expected<Tick> tick = chosen_tick(flags, file);
  if (!tick) return tick.error();
  const Expected<std::uint64_t> hash = verify_for_hash(*player, *tick);
  if (!hash) return hash.error();
  print_record({{"verified", true},
                {"ticks", file.last_tick().number},
                {"gaps", count_gaps(file)},
                {"cut_short", !file.end()},
                {"tick", tick->number},
                {"hash", hash_text(*hash)}},
               flags.json);
  return {};
}

Expected<> print_state(const ReplayFlags& flags) {
  await_chosen_tick(flags);
  Expected<ReplayPlayer> player = open_replay(flags.file, flags.game);
  if (!player) return player.error();
  note_if_cut_short(flags.file, player->file());
  const Expected<Tick> tick = chosen_tick(flags, player->file());
  if (!tick) return tick.error();
  if (auto sought = player->seek(*tick); !sought) return sought;
  const Match& match = player->match();
  const auto json = state_json(match.instance().game().schema(Part::state), match.state());
  if (!json) return json.error();
  std::cout << *json << '\n';
  return {};
}

Expected<> run(Expected<> (*print)(const ReplayFlags&), const ReplayFlags& flags) {
  const Expected<> outcome = print(flags);
  return outcome ? outcome : about(flags.file, outcome.error());
}

}  // namespace

Expected<> run_replay_info(const ReplayFlags& flags) { return run(print_info, flags); }
Expected<> run_replay_verify(const ReplayFlags& flags) { return run(print_verdict, flags); }
Expected<> run_replay_show(const ReplayFlags& flags) { return run(print_state, flags); }

}  // namespace backstep::cli
