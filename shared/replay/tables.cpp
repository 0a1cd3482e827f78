#include "replay/tables.hpp"

#include "base/compression/compression.hpp"
#include "replay/records.hpp"
#include "replay/report.hpp"
#include "schemas/convert.hpp"
#include "schemas/report_generated.h"
#include "sim/match/timeline.hpp"

namespace backstep {
namespace {

auto write_header(fb::Builder& builder, const ReplayHeader& header) {
  const MatchSetup& setup = header.setup;
  const auto roster = fb::write_roster(builder, setup.roster);
  const auto game = fb::write_identity(builder, header.game);
  const auto options = builder.CreateString(setup.options);
  const auto room = builder.CreateString(header.room);
  return fb::CreateReplayHeader(builder, game, std::uint64_t(setup.id), setup.epoch, setup.seed,
                                options, roster, setup.data_fingerprint, room, header.unix_seconds,
                                header.by_client);
}

std::optional<ReplayHeader> read_header(const fb::ReplayHeader& stored) {
  ReplayHeader header{.game = fb::read_identity(*stored.game()),
                      .setup = {.id = MatchId{stored.match()},
                                .epoch = stored.epoch(),
                                .seed = stored.seed(),
                                .options = stored.options()->str(),
                                .data_fingerprint = stored.data_fingerprint()},
                      .room = stored.room()->str(),
                      .unix_seconds = stored.unix_seconds(),
                      .by_client = stored.by_client()};
  std::optional<std::vector<RosterEntry>> roster = fb::read_roster(*stored.roster());
  if (header.game.tick_rate == 0 || !roster) return std::nullopt;
  header.setup.roster = *std::move(roster);
  return header;
}

auto write_snapshot(fb::Builder& builder, Bytes snapshot) {
  return fb::write_bytes(builder, snapshot.empty() ? Buffer{} : compress(snapshot));
}

/// A snapshot of `tick`, or no bytes if none was stored; nothing if it is damaged.
std::optional<Buffer> read_snapshot(Bytes frame, Tick tick) {
  if (frame.empty()) return Buffer{};
  std::optional<Buffer> snapshot = decompress(frame, max_snapshot_size);
  const auto view = snapshot ? view_snapshot(*snapshot) : std::nullopt;
  if (!view || view->tick != tick) return std::nullopt;
  return snapshot;
}

std::optional<DesyncReportFile> read_report_table(const fb::ReportFile& stored) {
  const Tick tick{stored.tick()};
  if (!is_plausible(tick) || stored.cause() > std::uint8_t(DesyncCause::unreported) ||
      stored.seat() >= BACKSTEP_MAX_PLAYERS) {
    return std::nullopt;
  }
  std::optional<ReplayHeader> header = read_header(*stored.header());
  std::optional<Buffer> agreed = read_snapshot(fb::view(stored.agreed_snapshot()), tick - 1);
  std::optional<Buffer> server = read_snapshot(fb::view(stored.server_snapshot()), tick);
  if (!header || !agreed || !server) return std::nullopt;
  Desync desync{.match = std::move(header->setup),
                .player = PlayerId{stored.player()},
                .tick = tick,
                .cause = DesyncCause{stored.cause()},
                .client_build = stored.client_build()->str(),
                .server_digest = stored.server_digest(),
                .client_digest = stored.client_digest(),
                .votes = {stored.with_server(), stored.with_client(), stored.with_neither()},
                .record = fb::read_bytes(stored.record()),
                .agreed_snapshot = *std::move(agreed),
                .server_snapshot = *std::move(server),
                .client_upload = fb::read_bytes(stored.client_upload())};
  if (stored.seat() >= 0) desync.seat = Seat{static_cast<std::uint8_t>(stored.seat())};
  return DesyncReportFile{std::move(header->game), std::move(header->room), header->unix_seconds,
                          std::move(desync)};
}

}  // namespace

Buffer encode_header(const ReplayHeader& header) {
  fb::Builder builder;
  return fb::finish(builder, write_header(builder, header));
}

std::optional<ReplayHeader> decode_header(Bytes body) {
  const auto* stored = fb::verified<fb::ReplayHeader>(body);
  return stored != nullptr ? read_header(*stored) : std::nullopt;
}

Buffer encode_end(const MatchEnd& end) {
  fb::Builder builder;
  return fb::finish(builder, fb::write_end(builder, end));
}

std::optional<MatchEnd> decode_end(Bytes body) {
  const auto* stored = fb::verified<fb::MatchEnd>(body);
  return stored != nullptr ? fb::read_end(*stored) : std::nullopt;
}

Buffer encode_report(const DesyncReportFile& report) {
  const Desync& desync = report.desync;
  fb::Builder builder;
  const auto header = write_header(builder, report.header());
  const auto client_build = builder.CreateString(desync.client_build);
  const auto record = fb::write_bytes(builder, desync.record);
  const auto agreed = write_snapshot(builder, desync.agreed_snapshot);
  const auto server = write_snapshot(builder, desync.server_snapshot);
  const auto upload = fb::write_bytes(builder, desync.client_upload);
  const auto seat = static_cast<std::int16_t>(desync.seat ? desync.seat->index : -1);
  const Votes& votes = desync.votes;
  const auto root = fb::CreateReportFile(
      builder, header, std::uint64_t(desync.player), seat, desync.tick.number,
      std::uint8_t(desync.cause), client_build, desync.server_digest, desync.client_digest,
      votes.with_server, votes.with_client, votes.with_neither, record, agreed, server, upload);
  Buffer file;
  append_preamble(file, report_format);
  append_record(file, RecordKind::report, fb::finish(builder, root));
  return file;
}

Expected<DesyncReportFile> read_report(Expected<RecordReader> reader) {
  if (!reader) return reader.error();
  const auto read = reader->read(RecordReader::first_offset);
  if (!read) return read.error();
  const std::optional<Record>& record = *read;
  if (!record) return Error{ErrorCode::damaged, "the desync report is cut short"};
  const auto* stored =
      record->kind == RecordKind::report ? fb::verified<fb::ReportFile>(record->body) : nullptr;
  auto report = stored != nullptr ? read_report_table(*stored) : std::nullopt;
  if (!report) return reader->damaged(RecordReader::first_offset, "its contents make no sense");
  return *std::move(report);
}

}  // namespace backstep
