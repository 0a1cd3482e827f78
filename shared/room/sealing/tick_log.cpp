#include "room/sealing/tick_log.hpp"

#include <bit>

namespace backstep {
namespace {

/// Only a flood of commands comes near it. Whoever needs what it pushes out gets a snapshot.
constexpr StreamOffset max_kept_bytes = 64 << 20;

}  // namespace

TickLog::TickLog(Tick tick, std::uint64_t digest, std::size_t capacity)
    : entries_(std::bit_ceil(capacity)),
      capacity_(static_cast<std::int64_t>(capacity)),
      oldest_(tick),
      newest_(tick),
      public_(tick) {
  entries_[slot(tick)].digest = digest;
}

void TickLog::append(Bytes record, std::uint64_t digest, Instant public_at) {
  while (newest_ - oldest_ >= capacity_ - 1 || stream_.end() - stream_.begin() > max_kept_bytes) {
    stream_.release(entries_[slot(++oldest_)].end);
  }
  public_ = std::max(public_, oldest_);
  stream_.append_entry(digest, record);
  entries_[slot(++newest_)] = {stream_.end(), digest, public_at};
}

std::optional<Bytes> TickLog::record(Tick tick) const {
  const Entry* const before = find(tick - 1);
  if (before == nullptr || tick > newest_) return std::nullopt;
  return stream_.entry_at(before->end, stream_.end())->record;
}

Tick TickLog::newest_public(Instant now) {
  while (next_public_at() <= now) ++public_;
  return public_;
}

}  // namespace backstep
