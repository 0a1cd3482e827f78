#include "server/fleet/replication/match_image.hpp"

#include <algorithm>

#include "base/byte_io.hpp"
#include "server/storage/recovery.hpp"

namespace backstep {
namespace {

/// So that the store is never long about one command.
constexpr std::size_t download_piece_size = 1 << 20;

struct Download {
  MatchId match{};
  std::size_t size = 0;
  std::function<void(Expected<ReplayStart>)> done;
  Buffer bytes;
};

ReplayStart whole_part_of(MatchId match, Buffer bytes) {
  const Expected<ReplayFile> file = ReplayFile::from_bytes(bytes, ReplayFile::OnDamage::stop);
  if (!file || file->header().setup.id != match) return {};
  bytes.resize(file->whole_size());
  return {std::move(bytes), file->first_tick(), file->last_tick(), file->header().setup.epoch,
          file->end().has_value()};
}

void go_on_with(FleetServices& services, const std::shared_ptr<Download>& download) {
  const std::size_t offset = download->bytes.size();
  if (offset >= download->size)
    return download->done(whole_part_of(download->match, std::move(download->bytes)));
  Transaction reading{.reply_bytes = std::min(download->size - offset, download_piece_size)};
  reading.add("GETRANGE", services.keys.replay(download->match), std::to_string(offset),
              std::to_string(offset + reading.reply_bytes - 1));
  services.store.submit(std::move(reading), [&services, download](const StoreOutcome& replies) {
    if (!replies) return download->done(store_is_down());
    const std::string& piece = replies->front().text;
    download->bytes.insert(download->bytes.end(), piece.begin(), piece.end());
    if (piece.empty()) download->size = 0;
    go_on_with(services, download);
  });
}

struct StoredCheckpoint {
  ReplayHeader header;
  Checkpoint checkpoint;
};

/// Oldest first, without those that cannot be read.
std::vector<StoredCheckpoint> parse_checkpoints(const RoomRecord& room,
                                                std::span<const StoreReply> replies) {
  std::vector<StoredCheckpoint> parsed;
  for (const StoreReply& reply : replies) {
    Expected<ReplayFile> file =
        ReplayFile::from_bytes(bytes_of(reply.text), ReplayFile::OnDamage::stop);
    if (!file || file->header().setup.id != room.setup.id) continue;
    if (Expected<Checkpoint> checkpoint = read_checkpoint(room, *file, 0))
      parsed.push_back({file->header(), *std::move(checkpoint)});
  }
  std::ranges::sort(parsed, {}, [](const StoredCheckpoint& one) {
    return std::pair(one.checkpoint.last_tick(), one.checkpoint.first_tick());
  });
  return parsed;
}

}  // namespace

void download_replay(FleetServices& services, const Whereabouts& found,
                     std::function<void(Expected<ReplayStart>)> done) {
  go_on_with(services,
             std::make_shared<Download>(Download{found.match, found.replay_size, std::move(done)}));
}

void read_checkpoints(Transaction& transaction, const StoreKeys& keys, MatchId match) {
  transaction.get(keys.checkpoint(match, false));
  transaction.get(keys.checkpoint(match, true));
  transaction.reply_bytes += 16 << 10;
}

Expected<MatchImage> MatchImage::assemble(const RoomRecord& room, ReplayStart start,
                                          std::span<const StoreReply> checkpoints) {
  std::vector<StoredCheckpoint> stored = parse_checkpoints(room, checkpoints);
  if (stored.empty())
    return Error{ErrorCode::damaged, "the fleet's store has lost the match's state"};
  const auto& [header, oldest] = stored.front();
  if (start.last_tick > stored.back().checkpoint.last_tick()) start = {};

  const bool has_start = !start.bytes.empty();
  MatchImage image{.game = header.game, .stored_size = start.bytes.size()};
  image.has_gap = !has_start && oldest.first_tick() > Tick{0};
  ReplayEncoder encoder = has_start ? ReplayEncoder::resume(start.last_tick)
                                    : ReplayEncoder::start(header, oldest.snapshot);
  for (const StoredCheckpoint& one : stored) {
    Tick tick = one.checkpoint.first_tick();
    if (tick > encoder.last_tick()) {
      image.has_gap = true;
      encoder.snapshot(one.checkpoint.snapshot);
    }
    for (const auto& [record, digest] : one.checkpoint.ticks) encoder.tick(++tick, record, digest);
  }
  if (room.setup.epoch != (has_start ? start.epoch : header.setup.epoch))
    encoder.epoch(room.setup.epoch);

  image.replay = std::move(start.bytes);
  const Buffer rest = start.has_end ? Buffer{} : encoder.take();
  image.replay.insert(image.replay.end(), rest.begin(), rest.end());
  image.checkpoint = std::move(stored.back().checkpoint);
  image.checkpoint.from_start = image.checkpoint.first_tick() == start.first_tick && !image.has_gap;
  return image;
}

}  // namespace backstep
