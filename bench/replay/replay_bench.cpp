// Replays of the synthetic game in real files, through the library and the command line. Its step
// is trivial, so nearly all that is timed is Backstep's own.

#include <fstream>
#include <string>

#include "bench/require.hpp"
#include "bench/table.hpp"
#include "examples/synthetic/synthetic.hpp"
#include "replay/replay_player.hpp"
#include "tools/harness/process.hpp"
#include "tools/harness/scripted_match.hpp"

namespace backstep {
namespace {

using bench::require;
using bench::work;

constexpr std::int64_t second = 60;
constexpr std::int64_t minute = 60 * second;
constexpr std::int64_t flush_ticks = second / 4;

struct Workload {
  std::string length;
  std::int64_t ticks;
  std::size_t state_size;
  std::uint8_t players;

  [[nodiscard]] testing::ScriptedMatch new_match() const {
    return {synthetic::game(), "state=" + std::to_string(state_size), players};
  }
};

/// Goes from a snapshot through ticks that lie ready in memory, hashing each as a replay must.
bench::Work play(std::string name, const Workload& workload, Tick first, Tick last) {
  testing::ScriptedMatch script = workload.new_match();
  while (script.match().tick() < first) script.step();
  Buffer snapshot(script.match().snapshot().begin(), script.match().snapshot().end());
  std::vector<Buffer> records;
  while (script.match().tick() < last) {
    const Bytes record = script.step();
    records.emplace_back(record.begin(), record.end());
  }
  auto match = std::make_shared<Match>(
      require(Match::create(script.game(), {}, script.header().setup.options)));
  return work(std::move(name),
              [match, snapshot = std::move(snapshot), records = std::move(records)] {
                require(match->restore(snapshot));
                for (const Buffer& record : records) require(match->advance(record));
              });
}

bench::Figure run(const std::string& name, const std::string& arguments) {
  return bench::measure_command("backstep " + name,
                                testing::built_program("backstep") + " " + arguments);
}

void compare_replay(const Workload& workload) {
  const testing::ScratchFolder folder;
  const std::string path = folder / "match.replay";
  testing::ScriptedMatch recorded = workload.new_match();
  const Buffer bytes = recorded.record_all(Tick{workload.ticks}, flush_ticks);
  std::ofstream(path, std::ios::binary)
      .write(reinterpret_cast<const char*>(bytes.data()), std::ssize(bytes));
  bench::heading("Replay: " + workload.length + ", " + bench::size_name(workload.state_size) +
                 " state, " + std::to_string(workload.players) + " players, " +
                 bench::size_name(bytes.size()) + " file");

  const auto open = [&] {
    return require(ReplayPlayer::create(
        recorded.game(), require(ReplayFile::open(path, ReplayFile::OnDamage::defer))));
  };
  ReplayPlayer player = open();
  // The tick before the last is as far from a snapshot as any.
  const Tick late{workload.ticks - 1};
  const Tick snapshot = player.file().chapters()[player.file().chapter_at(late)].first;
  const auto open_and_verify = [&] {
    ReplayPlayer fresh = open();
    require(verify(fresh));
  };
  const auto seek = [&] {
    require(player.seek(late + 1));
    require(player.seek(late));
  };
  const auto print = [](std::initializer_list<bench::Figure> ours, const bench::Figure& reference) {
    for (const bench::Figure& figure : ours) bench::print_row(figure, reference, bench::seconds);
  };

  const std::vector<bench::Figure> whole =
      bench::measure({work("open and verify", open_and_verify),
                      play("playing with no file", workload, Tick{0}, Tick{workload.ticks})});
  print({whole[0], run("replay verify", "replay verify " + path)}, whole[1]);

  const std::vector<bench::Figure> part =
      bench::measure({work("seek to the end of an open file", seek),
                      play("playing from the snapshot", workload, snapshot, late)});
  const std::string show = "replay show --tick " + std::to_string(late.number) + " " + path;
  print({part[0], run("replay show", show)}, part[1]);

  print({bench::measure({work("open", open)}).front(), run("replay info", "replay info " + path),
         run("diff, with itself", "diff " + path + " " + path)},
        bench::measure_command("cksum of the file", "cksum " + path));
}

}  // namespace
}  // namespace backstep

int main() {
  using namespace backstep;
  compare_replay({"2 h", 120 * minute, 4 << 10, 2});
  compare_replay({"10 min", 10 * minute, 4 << 10, 128});
  compare_replay({"30 min", 30 * minute, 64 << 10, 8});
  compare_replay({"5 min", 5 * minute, 1 << 20, 8});
  compare_replay({"3 s", 3 * second, 16 << 20, 8});
}
