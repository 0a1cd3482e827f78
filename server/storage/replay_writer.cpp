#include "server/storage/replay_writer.hpp"

#include "sim/match/timeline.hpp"

namespace backstep {

ReplayWriter ReplayWriter::begin(const DataFolder& folder, const ReplayHeader& header,
                                 Bytes snapshot) {
  const Tick first = view_snapshot(snapshot)->tick;
  return {folder, header.setup.id, ReplayEncoder::start(header, snapshot), {0, first, first}};
}

ReplayWriter ReplayWriter::reopen(const DataFolder& folder, const ReplayFile& file) {
  ReplayWriter writer(folder, file.header().setup.id, ReplayEncoder::resume(file.last_tick()),
                      {file.whole_size(), file.last_tick(), file.chapters().back().first});
  writer.earlier_end_ = file.end();
  writer.ended_ = file.end().has_value();
  writer.written_ = writer.synced_;  // The run may have been killed before its sync.
  return writer;
}

ReplayWriter ReplayWriter::copy(const DataFolder& folder, const ReplayFile& file, Buffer bytes) {
  ReplayWriter writer = reopen(folder, file);
  writer.synced_.size = 0;
  writer.written_.reset();
  writer.pending_ = std::move(bytes);
  return writer;
}

void ReplayWriter::add(const RingEntry& entry) {
  if (ended_ || entry.kind == RingEntry::Kind::interim_snapshot) return;
  if (entry.kind == RingEntry::Kind::tick) {
    if (entry.tick <= encoder_.last_tick()) return;
    in_gap_ = !encoder_.tick(entry.tick, entry.bytes, entry.digest);
    return;
  }
  const std::optional<SnapshotView> view = view_snapshot(entry.bytes);
  if (!view || view->tick <= last_snapshot_ || view->tick < encoder_.last_tick()) return;
  encoder_.snapshot(entry.bytes);
  last_snapshot_ = view->tick;
  in_gap_ = false;
}

void ReplayWriter::begin_epoch(std::uint32_t epoch) {
  if (!ended_) encoder_.epoch(epoch);
  in_gap_ = false;
}

void ReplayWriter::end(const MatchEnd& end, const std::optional<FatalCall>& fatal_call) {
  if (std::exchange(ended_, true) || end.tick < encoder_.last_tick()) return;
  if (fatal_call && end.tick == encoder_.last_tick()) encoder_.fatal_call(*fatal_call);
  encoder_.end(end);
}

DiskResult<> ReplayWriter::write() {
  const Buffer encoded = encoder_.take();
  pending_.insert(pending_.end(), encoded.begin(), encoded.end());
  if (pending_.empty()) return {};
  written_.reset();
  Disk& disk = folder_->disk();
  if (!is_trimmed_) {
    auto trimmed = synced_.size == 0 ? folder_->create(path_) : disk.truncate(path_, synced_.size);
    if (!trimmed) return trimmed;
    is_trimmed_ = true;
  }
  if (auto wrote = disk.write(path_, synced_.size, pending_); !wrote) return wrote;
  written_ = {synced_.size + pending_.size(), encoder_.last_tick(), last_snapshot_};
  return {};
}

DiskResult<> ReplayWriter::sync() {
  const std::optional<Extent> written = std::exchange(written_, std::nullopt);
  if (!written) return {};
  if (auto synced = folder_->disk().sync(path_); !synced) return synced;
  synced_ = *written;
  pending_ = Buffer{};
  return {};
}

void ReplayWriter::drop_unwritten() {
  if (synced_.size == 0) return;  // Nothing could follow without the file's start.
  encoder_ = ReplayEncoder::resume(synced_.last_tick);
  last_snapshot_ = synced_.last_snapshot;
  pending_ = Buffer{};
  in_gap_ = true;
  is_trimmed_ = false;
}

Expected<ReplayFile> open_replay(const DataFolder& folder, MatchId match) {
  DiskResult<std::unique_ptr<std::istream>> stream = folder.disk().read(folder.replay(match));
  if (!stream) return stream.error();
  return ReplayFile::from_stream(*std::move(stream), ReplayFile::OnDamage::stop);
}

}  // namespace backstep
