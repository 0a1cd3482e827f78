#include <random>
#include <set>

#include <gtest/gtest.h>

#include "examples/synthetic/synthetic.hpp"
#include "replay/diagnosis.hpp"
#include "replay/tables.hpp"
#include "tests/support/replay_samples.hpp"

namespace backstep::testing {
namespace {

using OnDamage = ReplayFile::OnDamage;
using tally::skewed_tick;

template <class G = tally::Tally>
GameHandle game() {
  return *LoadedGame::open(game_table<G>());
}

Expected<ReplayPlayer> play(Expected<ReplayFile> file, const GameHandle& with = game()) {
  if (!file) return file.error();
  return ReplayPlayer::create(with, *std::move(file));
}

Expected<ReplayPlayer> play(Bytes bytes, const GameHandle& with = game()) {
  return play(ReplayFile::from_bytes(bytes), with);
}

Expected<DesyncReportFile> decode_report(Bytes bytes) {
  return read_report(RecordReader::from_bytes(bytes, report_format));
}

/// The error's message, or "" if all is well.
std::string verdict(Expected<ReplayPlayer> player) {
  const Expected<> verified = player ? verify(*player) : player.error();
  return verified ? "" : verified.error().message;
}

#define EXPECT_CONTAINS(text, part) EXPECT_PRED_FORMAT2(::testing::IsSubstring, part, text)

struct Piece {
  RecordKind kind{};
  Buffer body;
  std::uint64_t end = 0;
};

std::vector<Piece> split(Bytes file, const FileFormat& format = replay_format) {
  RecordReader reader = *RecordReader::from_bytes(file, format);
  std::vector<Piece> pieces;
  for (std::uint64_t offset = RecordReader::first_offset; offset < file.size();) {
    const Record record = **reader.read(offset);
    offset = record.next;
    pieces.push_back({record.kind, copy_of(record.body), offset});
  }
  return pieces;
}

/// With good checksums, as someone who means harm would make it.
Buffer join(const std::vector<Piece>& pieces, const FileFormat& format = replay_format) {
  Buffer file;
  append_preamble(file, format);
  for (const Piece& piece : pieces) append_record(file, piece.kind, piece.body);
  return file;
}

Diagnosis diagnosis_of(const DesyncReportFile& report, std::size_t max_fields = 16) {
  return diagnose(report.game, game()->schema(Part::state), report.desync, max_fields);
}

TEST(Replay, KeepsItsHeaderAndEnd) {
  ScriptedMatch match = tally_match();
  const ReplayFile file = *ReplayFile::from_bytes(match.record_all(last_tick));
  EXPECT_EQ(encode_header(file.header()), encode_header(match.header()));
  EXPECT_EQ(file.header().setup.roster.at(0).trusted, (Buffer{1, 2, 3}));
  EXPECT_EQ(file.last_tick(), last_tick);
  EXPECT_EQ(file.chapters().size(), 3U);
  ASSERT_TRUE(file.end());
  EXPECT_EQ(file.end()->reason, EndReason::finished);
  EXPECT_EQ(file.end()->result, match.end().result);
}

TEST(Replay, SeekingEqualsPlayingStraightThrough) {
  const std::vector<std::uint64_t> hashes = sample_hashes();
  ReplayPlayer player = *play(sample_replay());
  std::vector<Buffer> snapshots;
  ASSERT_TRUE(verify(player, [&](const Match& match) {
    EXPECT_EQ(match.hash(), hashes.at(snapshots.size()));
    snapshots.push_back(copy_of(match.snapshot()));
  }));
  ASSERT_EQ(snapshots.size(), hashes.size());

  std::mt19937 random(1);
  for (int i = 0; i < 500; ++i) {
    const std::int64_t tick = static_cast<std::int64_t>(random() % 270) - 10;
    ASSERT_TRUE(player.seek(Tick{tick}));
    const std::int64_t reached = std::clamp<std::int64_t>(tick, 0, last_tick.number);
    EXPECT_EQ(copy_of(player.match().snapshot()), snapshots[reached]) << tick;
  }
}

TEST(Replay, SeekingStepsOnlyFromTheNearestSnapshot) {
  static int steps = 0;
  BackstepGame counting = game_table<tally::Tally>();
  counting.step = [](auto... arguments) {
    ++steps;
    return game_table<tally::Tally>().step(arguments...);
  };
  ReplayPlayer player = *play(sample_replay(), *LoadedGame::open(counting));
  ASSERT_TRUE(player.seek(Tick{230}));
  EXPECT_EQ(steps, 30);
  ASSERT_TRUE(player.seek(Tick{235}));
  EXPECT_EQ(steps, 35);
}

TEST(Replay, LargeStatesGetFewerSnapshots) {
  const SnapshotSchedule schedule(60, Tick{100});
  EXPECT_FALSE(schedule.due(Tick{699}, 4096));
  EXPECT_TRUE(schedule.due(Tick{700}, 4096));
  EXPECT_FALSE(schedule.due(Tick{100} + 127 * 60, 16 << 20));
  EXPECT_TRUE(schedule.due(Tick{100} + 128 * 60, 16 << 20));
}

TEST(Replay, EveryTruncationPlaysToItsLastWholeRecord) {
  const Buffer whole = sample_replay();
  const std::vector<Piece> pieces = split(whole);
  const std::vector<std::uint64_t> hashes = sample_hashes();
  Tick reached;
  for (std::size_t size = 0; size < whole.size(); ++size) {
    Expected<ReplayPlayer> player = play(Bytes(whole).first(size));
    if (size < pieces[1].end) {
      ASSERT_FALSE(player);
      EXPECT_CONTAINS(player.error().message, "cut short");
      continue;
    }
    ASSERT_TRUE(player) << size;
    const ReplayFile& file = player->file();
    EXPECT_FALSE(file.end());
    EXPECT_EQ(file.whole_size(), std::ranges::upper_bound(pieces, size, {}, &Piece::end)[-1].end);
    EXPECT_LE(std::exchange(reached, file.last_tick()), file.last_tick());
    ASSERT_TRUE(player->seek(last_tick));
    EXPECT_EQ(player->match().hash(), hashes[reached.number]);
  }
  EXPECT_EQ(reached, last_tick);
}

TEST(Replay, ZerosFromAPowerCutAreNoDamage) {
  Buffer file = sample_replay();
  const std::uint64_t end = split(file)[10].end;
  file.resize(end);
  file.resize(end + 100'000);
  EXPECT_EQ(ReplayFile::from_bytes(file)->whole_size(), end);
  file.back() = 1;
  EXPECT_FALSE(ReplayFile::from_bytes(file));
}

TEST(Replay, AFlipInAnyByteIsDamageAndWhatPrecedesItCanBeSaved) {
  const Buffer whole = sample_replay();
  const std::vector<Piece> pieces = split(whole);
  for (std::size_t at = 0; at < whole.size(); ++at) {
    Buffer file = whole;
    file[at] ^= static_cast<std::uint8_t>(1 << at % 8);
    const Expected<ReplayFile> strict = ReplayFile::from_bytes(file);
    ASSERT_FALSE(strict) << at;
    EXPECT_CONTAINS(strict.error().message, at < 8    ? "not a Backstep replay"
                                            : at < 12 ? "format version"
                                                      : "damaged at byte");
    const Expected<ReplayFile> saved = ReplayFile::from_bytes(file, OnDamage::stop);
    ASSERT_EQ(static_cast<bool>(saved), at >= pieces[1].end);
    if (!saved) continue;
    EXPECT_TRUE(saved->damage());
    EXPECT_EQ(saved->whole_size(), std::ranges::upper_bound(pieces, at, {}, &Piece::end)[-1].end);
  }
}

TEST(Replay, DeferredDamageIsFoundByVerifyAndBeforeItIsUsed) {
  ScriptedMatch match(synthetic::game(), "state=20000,random=100", 1);
  Buffer whole;
  ReplayEncoder encoder = ReplayEncoder::start(match.header(), match.match().snapshot());
  std::vector<Buffer> snapshots{copy_of(match.match().snapshot())};
  for (const std::int64_t tick : {1, 2, 2, 3, 4}) {
    match.record(encoder, Tick{tick}, whole);
    encoder.snapshot(snapshots.emplace_back(copy_of(match.match().snapshot())));
  }
  encoder.snapshot(snapshots[4]);  // It withdraws those of ticks 3 and 4.
  ScriptedMatch::flush(encoder, whole);
  snapshots.erase(snapshots.begin() + 2);
  const auto open = [&](Bytes file) {
    return play(ReplayFile::from_bytes(file, OnDamage::defer), match.game());
  };
  EXPECT_EQ(verdict(open(whole)), "");

  std::set<std::uint64_t> deferred;
  std::uint64_t start = RecordReader::first_offset;
  for (const Piece& piece : split(whole)) {
    for (std::uint64_t at = start; at < piece.end; at += at < start + 24 ? 1 : 9000) {
      Buffer file = whole;
      file[at] ^= 1;
      EXPECT_CONTAINS(verdict(open(file)), "damaged at byte " + std::to_string(start));
      Expected<ReplayPlayer> player = open(file);
      if (!player) continue;
      deferred.insert(start);
      int reached = 0;
      for (std::int64_t tick = 3; tick >= 0; --tick) {
        if (!player->seek(Tick{tick})) continue;
        ++reached;
        EXPECT_EQ(copy_of(player->match().snapshot()), snapshots[tick]);
      }
      EXPECT_EQ(reached, 3);
    }
    start = piece.end;
  }
  EXPECT_EQ(deferred.size(), 2U);  // The snapshots of ticks 1 and 2.
}

TEST(Replay, ForgedRecordsGiveAnErrorOrTheTrueStates) {
  const std::vector<Piece> pieces = split(sample_replay());
  const std::vector<std::uint64_t> hashes = sample_hashes();
  std::mt19937 random(2);
  int refused = 0;
  for (int round = 0; round < 3000; ++round) {
    std::vector<Piece> forged = pieces;
    Piece& piece = forged[random() % forged.size()];
    switch (random() % 5) {
      case 0:
        piece.body.resize(random() % (piece.body.size() + 8));
        break;
      case 1:
        piece.kind = RecordKind(random() % 8);
        break;
      case 2:
        std::swap(piece, forged[random() % forged.size()]);
        break;
      default:
        piece.body[random() % piece.body.size()] = static_cast<std::uint8_t>(random());
    }
    Expected<ReplayPlayer> player = play(join(forged));
    if (!player || !verify(*player)) {
      ++refused;
      continue;
    }
    EXPECT_EQ(player->match().hash(), hashes.at(player->tick().number)) << round;
  }
  EXPECT_GT(refused, 2500);
}

TEST(Replay, UnknownRecordsArePassedOverOnlyIfOptional) {
  std::vector<Piece> pieces = split(sample_replay());
  pieces.insert(pieces.begin() + 5, {RecordKind{200}, {1, 2}});
  EXPECT_EQ(verdict(play(join(pieces))), "");
  pieces[5].kind = RecordKind{100};
  EXPECT_CONTAINS(verdict(play(join(pieces))), "out of place");
}

TEST(Replay, VerifyChecksSnapshotsAndTheEnd) {
  ScriptedMatch match = tally_match();
  Buffer start;
  ReplayEncoder encoder = ReplayEncoder::start(match.header(), match.match().snapshot());
  match.record(encoder, last_tick, start);
  const auto verdict_with = [&](const auto& add) {
    Buffer file = start;
    ReplayEncoder more = ReplayEncoder::resume(last_tick);
    add(more);
    ScriptedMatch::flush(more, file);
    return verdict(play(file));
  };
  Buffer snapshot = copy_of(match.match().snapshot());
  snapshot[snapshot.size() - 2] ^= 1;
  EXPECT_CONTAINS(verdict_with([&](auto& more) { more.snapshot(snapshot); }),
                  "snapshot of tick 250");
  MatchEnd end = match.end();
  end.result[0] ^= 1;
  EXPECT_CONTAINS(verdict_with([&](auto& more) { more.end(end); }), "another result");
  end.digest ^= 1ULL << 40;
  EXPECT_CONTAINS(verdict_with([&](auto& more) { more.end(end); }), "final digest");
}

TEST(Replay, AnotherBuildOfTheGameGetsAClearError) {
  const Buffer file = sample_replay();
  EXPECT_CONTAINS(verdict(play(file, game<tally::Skewed>())), "another state at tick 123");

  BackstepGame newer = game_table<tally::Tally>();
  newer.version = 2;
  EXPECT_CONTAINS(verdict(play(file, *LoadedGame::open(newer))),
                  "this build has version 2, but the file has 1");

  ScriptedMatch match = tally_match();
  ReplayHeader header = match.header();
  header.setup.data_fingerprint = 1;
  EXPECT_CONTAINS(verdict(play(ReplayEncoder::start(header, match.match().snapshot()).take())),
                  "data files");
}

TEST(Replay, GoesOnAfterACrashInANewEpoch) {
  Buffer file = sample_replay();
  file.resize(file.size() * 2 / 3);
  ReplayPlayer found = *play(ReplayFile::from_bytes(file, OnDamage::stop));
  ASSERT_TRUE(found.seek(found.file().last_tick()));
  ScriptedMatch match = tally_match();
  while (match.match().tick() < found.tick()) match.step();
  EXPECT_EQ(copy_of(found.match().snapshot()), copy_of(match.match().snapshot()));

  file.resize(found.file().whole_size());
  ReplayEncoder encoder = ReplayEncoder::resume(found.tick());
  encoder.epoch(1);
  encoder.snapshot(found.match().snapshot());
  match.record(encoder, last_tick, file);
  EXPECT_EQ(verdict(play(file)), "");
  EXPECT_EQ(ReplayFile::from_bytes(file)->header().setup.epoch, 1U);
  EXPECT_EQ(ReplayFile::from_bytes(file)->last_tick(), last_tick);
}

TEST(Replay, JumpsOverAGap) {
  ScriptedMatch match = tally_match();
  Buffer file;
  ReplayEncoder encoder = ReplayEncoder::start(match.header(), match.match().snapshot());
  match.record(encoder, Tick{20}, file);
  while (match.match().tick() < Tick{39}) match.step();
  EXPECT_FALSE(encoder.tick(Tick{40}, match.step(), 0));
  encoder.snapshot(match.match().snapshot());
  match.record(encoder, Tick{50}, file);

  EXPECT_EQ(verdict(play(file)), "");
  ReplayPlayer player = *play(file);
  ASSERT_TRUE(player.seek(Tick{30}));
  EXPECT_EQ(player.tick(), Tick{20});
  EXPECT_TRUE(player.at_gap());
  ASSERT_TRUE(player.advance());
  EXPECT_EQ(player.match().hash(), sample_hashes()[40]);
}

TEST(Replay, AnEarlierSnapshotWithdrawsTheTicksAfterIt) {
  for (const Tick back : {Tick{0}, Tick{60}, Tick{100}, Tick{101}, Tick{122}, Tick{150}}) {
    ScriptedMatch lost = tally_match<tally::Skewed>();
    Buffer file;
    ReplayEncoder encoder = ReplayEncoder::start(lost.header(), lost.match().snapshot());
    lost.record(encoder, Tick{150}, file);
    ScriptedMatch kept = tally_match();
    while (kept.match().tick() < back) kept.step();
    encoder.snapshot(kept.match().snapshot());
    kept.record(encoder, last_tick, file);

    ReplayPlayer player = *play(file);
    ASSERT_TRUE(player.seek(back + 1));
    EXPECT_EQ(player.match().hash(), sample_hashes()[back.number + 1]);
    // Ticks before the snapshot stand, even the skewed ones.
    EXPECT_EQ(verdict(play(file)).empty(), back < skewed_tick);
  }
}

TEST(Report, NamesTheFieldAndSaysWhoIsRight) {
  const Buffer bytes = encode_report(sample_report());
  const DesyncReportFile report = *decode_report(bytes);
  EXPECT_EQ(encode_report(report), bytes);
  const Diagnosis diagnosis = diagnosis_of(report);
  ASSERT_EQ(diagnosis.diff.total, 1U);
  EXPECT_EQ(diagnosis.diff.fields[0].path, "counters[0].total");
  EXPECT_EQ(diagnosis.diff.fields[0].distance, 1U);

  Match right = *create_match_for(game(), report.header());
  Match wrong = *create_match_for(game<tally::Skewed>(), report.header());
  EXPECT_TRUE(rerun(right, report.desync)->agrees_with_server);
  EXPECT_FALSE(rerun(right, report.desync)->agrees_with_client);
  EXPECT_FALSE(rerun(wrong, report.desync)->agrees_with_server);
  EXPECT_TRUE(rerun(wrong, report.desync)->agrees_with_client);
}

TEST(Report, SaysWhyItNamesNoField) {
  DesyncReportFile report = sample_report();
  const auto finding_for = [&](Buffer upload) {
    report.desync.client_upload = std::move(upload);
    return diagnosis_of(report).finding;
  };
  EXPECT_EQ(finding_for({}), Finding::no_client_state);
  EXPECT_EQ(finding_for({1, 2, 3}), Finding::bad_client_state);
  EXPECT_EQ(finding_for(compress(Buffer(BACKSTEP_MAX_STATE_SIZE + 1))), Finding::bad_client_state);
  EXPECT_EQ(finding_for(compress(view_snapshot(report.desync.server_snapshot)->state)),
            Finding::states_equal);
}

TEST(Report, TheSignatureIgnoresIndicesButNotFieldsCausesOrBuilds) {
  const DesyncReportFile sample = sample_report();
  const auto signature_with = [&](const auto& change, std::size_t max_fields = 16) {
    DesyncReportFile report = sample;
    tally::Tally::State state;
    EXPECT_TRUE(deserialize(view_snapshot(report.desync.server_snapshot)->state, state));
    change(state, report.desync);
    report.desync.client_upload = compress(detail::Packed(state).bytes());
    return diagnosis_of(report, max_fields).signature;
  };
  const auto second_total = [](auto& state, Desync& desync) {
    state.counters[1].total += 5;
    desync.tick = Tick{9};
  };
  const std::uint64_t usual = diagnosis_of(sample).signature;
  EXPECT_EQ(signature_with(second_total), usual);
  EXPECT_EQ(signature_with(second_total, 0), usual);
  EXPECT_NE(signature_with([](auto& state, Desync&) { --state.seed; }), usual);
  DesyncReportFile other = sample;
  other.desync.cause = DesyncCause::transient;
  EXPECT_NE(diagnosis_of(other).signature, usual);
  other = sample;
  other.game.build += " -O3";
  EXPECT_NE(diagnosis_of(other).signature, usual);
}

TEST(Report, TheReplaySuppliesStatesThatLeftTheHistory) {
  DesyncReportFile report = sample_report();
  report.desync.agreed_snapshot = report.desync.server_snapshot = report.desync.record = {};
  report = *decode_report(encode_report(report));
  EXPECT_EQ(diagnosis_of(report).finding, Finding::no_server_state);

  ReplayPlayer too_short = *play(tally_match().record_all(skewed_tick - 1));
  EXPECT_FALSE(complete_from_replay(report.desync, too_short));
  ReplayPlayer player = *play(sample_replay());
  ASSERT_TRUE(complete_from_replay(report.desync, player));
  EXPECT_EQ(encode_report(report), encode_report(sample_report()));
  report.desync.match.id = MatchId{1};
  EXPECT_FALSE(complete_from_replay(report.desync, player));
}

TEST(Report, TruncatedDamagedAndForgedFilesAreRefusedOrHarmless) {
  const Buffer whole = encode_report(sample_report());
  for (std::size_t at = 0; at < whole.size(); ++at) {
    EXPECT_CONTAINS(decode_report(Bytes(whole).first(at)).error().message, "cut short");
    Buffer file = whole;
    file[at] ^= static_cast<std::uint8_t>(1 << at % 8);
    EXPECT_FALSE(decode_report(file)) << at;
  }
  const std::vector<Piece> pieces = split(whole, report_format);
  std::mt19937 random(3);
  int opened = 0;
  for (int round = 0; round < 3000; ++round) {
    std::vector<Piece> forged = pieces;
    forged[0].body[random() % forged[0].body.size()] = static_cast<std::uint8_t>(random());
    const Expected<DesyncReportFile> report = decode_report(join(forged, report_format));
    if (!report) continue;
    ++opened;
    EXPECT_LE(diagnosis_of(*report).diff.fields.size(), 16U);
    Expected<Match> match = create_match_for(game(), report->header());
    if (match) static_cast<void>(rerun(*match, report->desync));
  }
  EXPECT_GT(opened, 100);
  EXPECT_LT(opened, 2900);
}

/// The sample up to tick 30, and then whatever `add` writes.
Buffer replay_ending_in(const std::function<void(ReplayEncoder&, ScriptedMatch&)>& add) {
  ScriptedMatch match = tally_match();
  ReplayEncoder encoder = ReplayEncoder::start(match.header(), match.match().snapshot());
  while (match.match().tick() < Tick{30}) {
    const Bytes record = match.step();
    encoder.tick(match.match().tick(), record, match.digest());
  }
  add(encoder, match);
  return encoder.take();
}

TEST(Replay, KeepsTheLastFatalCallWithOrWithoutAnEnd) {
  EXPECT_FALSE(ReplayFile::from_bytes(sample_replay())->fatal_call());
  for (const bool has_end : {false, true}) {
    const Buffer bytes = replay_ending_in([&](ReplayEncoder& encoder, ScriptedMatch& match) {
      encoder.fatal_call({});
      encoder.fatal_call({GameCall::step, true, {1, 2, 3}});
      if (has_end) encoder.end(match.end());
    });
    const ReplayFile file = *ReplayFile::from_bytes(bytes);
    ASSERT_TRUE(file.fatal_call());
    EXPECT_EQ(file.fatal_call()->call, GameCall::step);
    EXPECT_TRUE(file.fatal_call()->in_tick);
    EXPECT_EQ(file.fatal_call()->argument, (Buffer{1, 2, 3}));
    EXPECT_EQ(file.last_tick(), Tick{30});
    EXPECT_EQ(file.end().has_value(), has_end);
    EXPECT_EQ(verdict(play(bytes)), "");
  }
}

TEST(Replay, WithdrawsAFatalCallIfTheMatchGoesOn) {
  for (const bool by_snapshot : {false, true}) {
    const Buffer bytes = replay_ending_in([&](ReplayEncoder& encoder, ScriptedMatch& match) {
      encoder.fatal_call({.call = GameCall::save});
      const Bytes record = match.step();
      if (by_snapshot) return encoder.snapshot(match.match().snapshot());
      encoder.tick(match.match().tick(), record, match.digest());
    });
    const ReplayFile file = *ReplayFile::from_bytes(bytes);
    EXPECT_EQ(file.last_tick(), Tick{31});
    EXPECT_FALSE(file.fatal_call());
  }
}

TEST(Replay, LeavesOutAFatalCallsArgumentIfItIsTooLarge) {
  const Buffer bytes = replay_ending_in([](ReplayEncoder& encoder, ScriptedMatch& /*match*/) {
    encoder.fatal_call({GameCall::step, true, Buffer(max_record_size + 1)});
  });
  const FatalCall fatal = ReplayFile::from_bytes(bytes)->fatal_call().value();
  EXPECT_EQ(fatal.call, GameCall::step);
  EXPECT_FALSE(fatal.in_tick);
  EXPECT_TRUE(fatal.argument.empty());
}

TEST(Replay, RefusesAFatalCallThatIsMalformedOrOutOfPlace) {
  const std::vector<Piece> sound = split(sample_replay());
  const auto opens_with = [&](std::ptrdiff_t index, Buffer body) {
    std::vector<Piece> pieces = sound;
    pieces.insert(pieces.begin() + index, {RecordKind::fatal_call, std::move(body)});
    return static_cast<bool>(ReplayFile::from_bytes(join(pieces)));
  };
  const std::ptrdiff_t before_end = std::ssize(sound) - 1;
  EXPECT_TRUE(opens_with(before_end, {200, 0}));
  EXPECT_TRUE(opens_with(before_end, Buffer(2 + max_record_size)));
  EXPECT_FALSE(opens_with(before_end, Buffer(3 + max_record_size)));
  EXPECT_FALSE(opens_with(before_end, {6}));
  EXPECT_FALSE(opens_with(before_end, {6, 2}));
  EXPECT_FALSE(opens_with(1, {6, 0}));
  EXPECT_FALSE(opens_with(before_end + 1, {6, 0}));
}

// The stored files are of the first version of each format. They are never made anew.
TEST(StoredFiles, StillOpen) {
  Expected<ReplayPlayer> player = play(ReplayFile::open(TEST_DATA "/version1.replay"));
  ASSERT_TRUE(player) << player.error().message;
  ASSERT_TRUE(verify(*player));
  EXPECT_EQ(player->match().hash(), sample_hashes().back());
  EXPECT_EQ(player->file().header().setup.epoch, 1U);
  EXPECT_EQ(player->file().header().setup.roster.at(0).player, PlayerId{7});
  EXPECT_EQ(player->file().end()->reason, EndReason::finished);

  Expected<DesyncReportFile> report =
      read_report(RecordReader::open(TEST_DATA "/version1.desync", report_format));
  ASSERT_TRUE(report) << report.error().message;
  report->game.build = sample_report().game.build;
  EXPECT_EQ(encode_report(*report), encode_report(sample_report()));
}

}  // namespace
}  // namespace backstep::testing
