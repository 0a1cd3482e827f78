// What is read back from a disk: replays and desync reports.

#include "base/compression/compression.hpp"
#include "replay/diagnosis.hpp"
#include "replay/report.hpp"
#include "tests/fuzz/fuzz.hpp"
#include "tests/fuzz/sampler.hpp"
#include "tools/harness/scripted_match.hpp"

namespace backstep::fuzz {
namespace {

/// A script's first step says what the others are. A step is a record of its kind, or bytes as they
/// are if that is 0.
enum class File : std::uint8_t { replay, report, count };

Buffer assemble(std::span<const Step> records, const FileFormat& format) {
  Buffer file;
  if (records.empty() || records.front().kind != 0) append_preamble(file, format);
  for (const auto& [kind, body] : records) {
    if (kind == 0) {
      file.insert(file.end(), body.begin(), body.end());
    } else {
      append_record(file, RecordKind{kind}, body);
    }
  }
  return file;
}

Script take_apart(File kind, Bytes file, const FileFormat& format) {
  Script script{step(kind)};
  RecordReader reader = *RecordReader::from_bytes(file, format);
  for (auto record = *reader.read(RecordReader::first_offset); record;
       record = *reader.read(record->next)) {
    script.push_back(step(record->kind, record->body));
  }
  return script;
}

void play_replay(Bytes bytes) {
  Expected<ReplayFile> file = ReplayFile::from_bytes(bytes, ReplayFile::OnDamage::stop);
  if (!file) return;
  require(file->whole_size() <= bytes.size() && file->first_tick() <= file->last_tick());
  for (const ReplayFile::Chapter& chapter : file->chapters()) {
    for (Tick tick = chapter.first + 1; tick <= chapter.last; ++tick) {
      require(bool(file->read_tick(tick)));
    }
  }
  const Tick middle = file->first_tick() + (file->last_tick() - file->first_tick()) / 2;
  Expected<ReplayPlayer> player = ReplayPlayer::create(sampler(), *std::move(file));
  if (!player) return;
  const bool verified = bool(verify(*player));
  require(player->seek(middle) || !verified);
}

void inspect_report(Bytes bytes) {
  const Expected<DesyncReportFile> report =
      read_report(RecordReader::from_bytes(bytes, report_format));
  if (!report) return;
  if (const Expected<Schema> schema = Schema::decode(report->game.schema(Part::state))) {
    require(diagnose(report->game, *schema, report->desync, 2).diff.fields.size() <= 2);
  }
  if (Expected<Match> match = create_match_for(sampler(), report->header())) {
    static_cast<void>(rerun(*match, report->desync));
  }
}

Buffer sample_replay() {
  testing::ScriptedMatch match(sampler()->table(), "", 2);
  Buffer file;
  ReplayEncoder encoder = ReplayEncoder::start(match.header(), match.match().snapshot());
  match.record(encoder, Tick{8}, file, 4);
  encoder.snapshot(match.match().snapshot());
  match.record(encoder, Tick{10}, file);
  match.step();  // A gap.
  encoder.epoch(1);
  encoder.snapshot(match.match().snapshot());
  match.record(encoder, Tick{14}, file);
  encoder.end(match.end());
  testing::ScriptedMatch::flush(encoder, file);
  return file;
}

Buffer sample_report() {
  testing::ScriptedMatch match(sampler()->table(), "", 2);
  const ReplayHeader& header = match.header();
  Desync desync{.match = header.setup, .seat = Seat{1}, .tick = Tick{1}, .client_build = "other"};
  desync.agreed_snapshot = copy_of(match.match().snapshot());
  desync.client_upload = compress(match.match().state());
  desync.record = copy_of(match.step());
  desync.server_snapshot = copy_of(match.match().snapshot());
  desync.server_digest = match.digest();
  return encode_report({header.game, header.room, header.unix_seconds, desync});
}

}  // namespace

std::vector<Script> seeds() {
  return {take_apart(File::replay, sample_replay(), replay_format),
          {step(File::replay), {0, sample_replay()}, {0, Buffer(32)}},
          take_apart(File::report, sample_report(), report_format)};
}

void run(const Script& script) {
  if (script.empty()) return;
  const File file = script.front().as<File>();
  const std::span<const Step> parts = std::span(script).subspan(1);
  if (file == File::replay) play_replay(assemble(parts, replay_format));
  if (file == File::report) inspect_report(assemble(parts, report_format));
}

}  // namespace backstep::fuzz
