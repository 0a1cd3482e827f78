// Recovery from a data folder whose journal is damaged, or was left by version 1.

#include "server/storage/recovery.hpp"
#include "tests/fuzz/fuzz.hpp"
#include "tests/fuzz/sampler.hpp"
#include "tests/support/disk/simulated_disk.hpp"
#include "tools/harness/scripted_match.hpp"

namespace backstep::fuzz {
namespace {

/// A step's body is a value in one of the log's spaces, which come first, or a part of a file.
enum class Piece : std::uint8_t {
  ring_header = 4,
  ring_buffer,
  result_index,
  version_1_notes,
  count
};

constexpr std::size_t block = 64 << 10;
constexpr MatchId match{9};

EventLog& quiet_log() {
  static EventLog log(LogFormat::text, [](std::string_view /*line*/) {});
  return log;
}

/// A folder as a server leaves it when it is killed in the middle of a match.
struct Folder {
  Folder() {
    testing::ScriptedMatch played(sampler()->table(), "", 2);
    RoomRecord room{.name = "room", .id = RoomId{1}, .setup = played.header().setup};
    room.setup.id = match;
    room.bans = {PlayerId{7}};
    const std::unique_ptr<Journal> journal = std::move(recover()->journal);
    journal->record(room.name, game,
                    room_event::MatchOpened{room, copy_of(played.match().snapshot())});
    require(journal->flush(MatchStore::Scope::all));
    const Buffer record = copy_of(played.step());
    require(push_entry((*journal->add_ring())->buffer(),
                       {match, RingEntry::Kind::tick, Tick{1}, played.digest(), record}));
  }

  Expected<Recovered> recover() {
    return backstep::recover(files, {&game, 1}, {.ring_bytes = block}, quiet_log());
  }

  void replace(const Step& step) {
    const Piece piece = step.as<Piece>();
    if (piece < Piece::ring_header) {
      KeyValueLog log = *KeyValueLog::open(disk, files.log());
      const auto space = KeyValueLog::Space{std::uint8_t(piece)};
      const bool is_by_match = space == KeyValueLog::Space::unfinished_matches;
      log.put({space, is_by_match ? std::uint64_t(match) : 0}, step.body);
      require(bool(log.commit()));
    } else if (piece <= Piece::ring_buffer) {
      require(bool(disk.write(files.ring(), piece == Piece::ring_header ? 0 : block, step.body)));
    } else {
      const Path notes = files.journal() / (DataFolder::name(match) + ".live");
      const Path file = piece == Piece::result_index ? files.result_index() : notes;
      require(disk.create(file) && disk.write(file, 0, step.body));
    }
  }

  GameRef game = std::make_shared<GameDescription>(describe(*sampler()));
  testing::SimulatedDisk disk{1};
  DataFolder files = *DataFolder::open(disk, "/data");
};

}  // namespace

std::vector<Script> seeds() {
  Folder folder;
  const auto ring_part = [&](Piece piece, std::uint64_t offset) {
    return step(piece, bytes_of(*folder.files.read(folder.files.ring(), 192, offset)));
  };
  const KeyValueLog log = *KeyValueLog::open(folder.disk, folder.files.log());
  Script script{ring_part(Piece::ring_header, 0), ring_part(Piece::ring_buffer, block)};
  for (const auto space :
       {KeyValueLog::Space::unfinished_matches, KeyValueLog::Space::result_counters}) {
    script.push_back(step(space, log.entries(space).front().second));
  }
  return {script};
}

void run(const Script& script) {
  Folder folder;
  for (const Step& step : script) folder.replace(step);
  const Expected<Recovered> recovered = folder.recover();
  require(bool(recovered));
  // Whatever its record says, the match goes on or has a result.
  MatchStore& store = recovered->journal->store();
  require(store.unfinished().size() == recovered->rooms.size());
  require(store.unfinished().contains(match) || store.results().json(match));
  static_cast<void>(store.results().fetch_after(""));
}

}  // namespace backstep::fuzz
