#include "replay/replay_encoder.hpp"

#include <utility>

#include "base/byte_io.hpp"
#include "base/compression/compression.hpp"
#include "replay/records.hpp"
#include "replay/tables.hpp"
#include "sim/match/tick_record.hpp"
#include "sim/match/timeline.hpp"

namespace backstep {
namespace {

/// Bounds what a reader decodes to reach one tick.
constexpr std::size_t full_run_size = 64 << 10;

/// Appends what `write` writes, which is at most two numbers and `payload_size` bytes.
void append(Buffer& out, std::size_t payload_size, const auto& write) {
  const std::size_t start = out.size();
  out.resize(start + 2 * max_varint_size + payload_size);
  ByteWriter writer(MutableBytes(out).subspan(start));
  write(writer);
  out.resize(start + writer.size());
}

}  // namespace

bool SnapshotSchedule::due(Tick tick, std::size_t snapshot_size) const {
  const std::int64_t seconds =
      std::max(least_seconds, static_cast<std::int64_t>(snapshot_size) / bytes_per_second);
  return tick - last_ >= seconds * tick_rate_;
}

ReplayEncoder ReplayEncoder::start(const ReplayHeader& header, Bytes snapshot) {
  ReplayEncoder encoder(Tick{});
  append_preamble(encoder.out_, replay_format);
  append_record(encoder.out_, RecordKind::header, encode_header(header));
  encoder.snapshot(snapshot);
  return encoder;
}

bool ReplayEncoder::tick(Tick tick, Bytes record, std::uint64_t digest) {
  if (tick != last_tick_ + 1) return false;
  if (run_.empty()) append(run_, 0, [&](ByteWriter& out) { out.varint(tick.number); });
  append(run_, record.size(), [&](ByteWriter& out) {
    out.varint(record.size());
    out.bytes(record);
    out.put(static_cast<std::uint32_t>(digest));
  });
  last_tick_ = tick;
  if (run_.size() >= full_run_size) close_run();
  return true;
}

void ReplayEncoder::snapshot(Bytes snapshot) {
  const std::optional<SnapshotView> view = view_snapshot(snapshot);
  assert(view);
  close_run();
  const Buffer frame = compress(snapshot);
  Buffer body;
  append(body, frame.size(), [&](ByteWriter& out) {
    out.varint(view->tick.number);
    out.put(static_cast<std::uint32_t>(view->digest));
    out.bytes(frame);
  });
  append_record(out_, RecordKind::snapshot, body);
  last_tick_ = view->tick;
}

void ReplayEncoder::epoch(std::uint32_t epoch) {
  close_run();
  Buffer body;
  append(body, 0, [&](ByteWriter& out) { out.put(epoch); });
  append_record(out_, RecordKind::epoch, body);
}

void ReplayEncoder::fatal_call(const FatalCall& fatal) {
  close_run();
  // What a crashed process left behind must not make the whole file unreadable.
  const bool fits = fatal.argument.size() <= max_record_size;
  const Bytes argument = fits ? Bytes(fatal.argument) : Bytes{};
  Buffer body;
  append(body, argument.size(), [&](ByteWriter& out) {
    out.put(fatal.call);
    out.put(static_cast<std::uint8_t>(fatal.in_tick && fits));
    out.bytes(argument);
  });
  append_record(out_, RecordKind::fatal_call, body);
}

void ReplayEncoder::end(const MatchEnd& end) {
  close_run();
  append_record(out_, RecordKind::end, encode_end(end));
}

Buffer ReplayEncoder::take() {
  close_run();
  return std::exchange(out_, {});
}

void ReplayEncoder::close_run() {
  if (run_.empty()) return;
  append_record(out_, RecordKind::ticks, run_);
  run_.clear();
}

}  // namespace backstep
