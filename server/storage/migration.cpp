#include "server/storage/migration.hpp"

#include <sstream>

#include <backstep/math/fnv.hpp>

#include "base/byte_io.hpp"
#include "server/storage/results/results.hpp"
#include "sim/match/timeline.hpp"

namespace backstep {
namespace {

constexpr std::string_view notes_extension = ".live";
constexpr std::size_t max_notes_size = 1 << 20;
/// Where the ring's header had a fingerprint of the game that wrote it.
constexpr std::uint64_t fingerprint_offset = 16;

/// An entry was its match, one of these and a size; then its members, packed. A list or a text was
/// its length in 32 bits, and its elements.
enum class EntryKind : std::uint32_t { begin, tick, snapshot, player, result };

Path notes_of(const DataFolder& folder, MatchId match) {
  return folder.journal() / (DataFolder::name(match) + std::string(notes_extension));
}

template <class List>
List read_bytes(ByteReader& in) {
  const Bytes bytes = in.bytes(in.get<std::uint32_t>());
  return {bytes.begin(), bytes.end()};
}

Participant read_participant(ByteReader& in) {
  return {in.get<PlayerId>(), in.get<Seat>(), in.get<Tick>()};
}

ReplayHeader read_begin(ByteReader& in) {
  ReplayHeader header{.setup = {.id = in.get<MatchId>(),
                                .epoch = in.get<std::uint32_t>(),
                                .seed = in.get<std::uint64_t>(),
                                .options = read_bytes<std::string>(in)}};
  for (auto count = in.get<std::uint32_t>(); count > 0 && in.ok(); --count) {
    header.setup.roster.push_back({in.get<PlayerId>(), in.get<Seat>(), read_bytes<Buffer>(in)});
  }
  header.setup.data_fingerprint = in.get<std::uint64_t>();
  header.room = read_bytes<std::string>(in);
  header.unix_seconds = in.get<std::int64_t>();
  return header;
}

class Migration {
 public:
  Migration(const DataFolder& folder, std::span<const GameRef> games, MatchStore& store)
      : folder_(folder), games_(games), store_(store) {}

  /// Its lines are a word and three numbers: "player ID SEAT TICK", and "crash 0 0 TICK".
  void read_notes(MatchId id) {
    const Expected<ReplayFile> replay = open_replay(folder_, id);
    UnfinishedMatch* const match =
        adopt(replay ? replay->header() : ReplayHeader{.setup = {.id = id}});
    const DiskResult<std::string> notes = folder_.read(notes_of(folder_, id), max_notes_size);
    if (match == nullptr || !notes) return;
    std::istringstream lines(notes->substr(0, notes->rfind('\n') + 1));
    std::string word;
    std::uint64_t player = 0;
    unsigned seat = 0;
    for (Tick tick; lines >> word >> player >> seat >> tick.number;) {
      if (word == "player")
        enlist(match->room.participants, {PlayerId{player}, seat_at(seat), tick});
      if (word == "crash" && is_plausible(tick)) match->crashed_at = tick;
    }
  }

  /// False if it stopped at an entry that is damaged.
  bool read_ring_buffer(Bytes buffer) {
    for (ByteReader entries(buffer); !entries.at_end();) {
      const auto id = entries.get<MatchId>();
      const auto kind = entries.get<EntryKind>();
      ByteReader in(entries.bytes(entries.get<std::uint32_t>()));
      if (entries.ok()) read_entry(id, kind, in);
      if (!entries.ok() || !in.ok()) return false;
    }
    return true;
  }

  void finish() {
    for (auto& [id, match] : matches_) {
      match.game = game_of(open_replay(folder_, id), games_);
      store_.put(match);
      store_.reopen_replay(id);
      // Without one, a match whose replay has its end goes on just far enough to get it.
      const auto result = results_.find(id);
      if (result == results_.end()) continue;
      result->second.room = match.room.name;
      result->second.players = players_of(match.room.participants);
      store_.end(result->second);
    }
  }

 private:
  /// Null if the match has a result, or has been converted before.
  UnfinishedMatch* adopt(const ReplayHeader& header) {
    const MatchId id = header.setup.id;
    if (store_.unfinished().contains(id) || store_.results().json(id)) return nullptr;
    // Its tokens name no opening, so any id will do. Only a backend could give a room a roster.
    const bool by_backend = !header.setup.roster.empty();
    RoomRecord& room = matches_[id].room;
    room.name = header.room;
    room.id = RoomId{(std::uint64_t(id) >> (64 - 8 * room_id_size)) | 1};
    room.by_backend = by_backend;
    room.rematch = !by_backend;
    room.setup = header.setup;
    return &matches_[id];
  }

  void read_entry(MatchId id, EntryKind kind, ByteReader& in) {
    const auto match = matches_.find(id);
    if (kind == EntryKind::begin) return read_begin_entry(id, in);
    if (kind > EntryKind::result) return in.fail();
    // Of a match that has been converted before, only the ticks may have failed to be stored.
    std::vector<Participant> unwanted;
    std::vector<Participant>& participants =
        match != matches_.end() ? match->second.room.participants : unwanted;
    if (kind == EntryKind::player) {
      const Participant participant = read_participant(in);
      if (in.ok()) enlist(participants, participant);
    } else if (kind == EntryKind::result) {
      read_result(id, in, participants);
    } else {
      RingEntry entry{id,
                      kind == EntryKind::tick ? RingEntry::Kind::tick : RingEntry::Kind::snapshot};
      if (kind == EntryKind::tick) {
        entry.tick = in.get<Tick>();
        entry.digest = in.get<std::uint64_t>();
      }
      entry.bytes = in.rest();
      if (in.ok() && store_.reopen_replay(id) != nullptr) store_.add(entry);
    }
  }

  void read_begin_entry(MatchId id, ByteReader& in) {
    ReplayHeader header = read_begin(in);
    if (header.setup.id != id || !view_snapshot(in.rest())) in.fail();
    if (!in.ok()) return;
    const bool has_replay = store_.reopen_replay(id) != nullptr;
    if (!has_replay || !matches_.contains(id)) adopt(header);
    // Without a replay, the match is set aside.
    const auto game = std::ranges::find_if(
        games_, [this](const GameRef& one) { return wrote_the_ring(one->identity); });
    if (has_replay || game == games_.end()) return;
    header.game = (*game)->identity;
    store_.begin_replay(header, in.rest());
  }

  void read_result(MatchId id, ByteReader& in, std::vector<Participant>& participants) {
    MatchResult result{.match = in.get<std::uint64_t>(),
                       .room = read_bytes<std::string>(in),
                       .end = {in.get<Tick>(), in.get<std::uint64_t>(), in.get<EndReason>(),
                               read_bytes<Buffer>(in)},
                       .hash = in.get<std::uint64_t>()};
    for (auto count = in.get<std::uint32_t>(); count > 0 && in.ok(); --count) {
      const Participant participant = read_participant(in);
      if (in.ok()) enlist(participants, participant);
    }
    result.failure = read_bytes<std::string>(in);
    if (MatchId{result.match} != id || result.end.reason > EndReason::stopped) in.fail();
    if (in.ok()) results_.emplace(id, std::move(result));
  }

  [[nodiscard]] bool wrote_the_ring(const GameIdentity& game) const {
    Fnv64 hash;
    hash.add(game.name).add(game.version).add(game.build);
    for (const Buffer& schema : game.schemas) hash.add(text_of(schema));
    const auto stored = folder_.read(folder_.ring(), sizeof(std::uint64_t), fingerprint_offset);
    return stored && ByteReader(bytes_of(*stored)).get<std::uint64_t>() == hash.value();
  }

  const DataFolder& folder_;
  std::span<const GameRef> games_;
  MatchStore& store_;
  std::map<MatchId, UnfinishedMatch> matches_;
  std::map<MatchId, MatchResult> results_;
};

}  // namespace

void migrate_from_version_1(const DataFolder& folder, std::span<const GameRef> games,
                            MatchStore& store, RingContents& ring) {
  Migration migration(folder, games, store);
  for (const MatchId match : folder.matches_in(folder.journal(), notes_extension))
    migration.read_notes(match);
  if (ring.version == 1) {
    for (const Buffer& buffer : std::exchange(ring.buffers, {}))
      ring.complete &= migration.read_ring_buffer(buffer);
  }
  migration.finish();
}

void remove_version_1_files(const DataFolder& folder) {
  for (const MatchId match : folder.matches_in(folder.journal(), notes_extension)) {
    folder.disk().remove(notes_of(folder, match));
  }
}

}  // namespace backstep
