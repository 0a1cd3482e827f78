#pragma once

#include <optional>
#include <vector>

#include "protocol/tick_stream.hpp"

namespace backstep {

/// The recent part of a match's stream, with the digest of each tick in it, and how much of it
/// spectators may see.
class TickLog {
 public:
  struct Entry {
    StreamOffset end = 0;  ///< Where the next tick begins.
    std::uint64_t digest = 0;
    Instant public_at;
  };

  /// Begins after `tick`, and keeps up to `capacity` ticks.
  TickLog(Tick tick, std::uint64_t digest, std::size_t capacity);

  void append(Bytes record, std::uint64_t digest, Instant public_at);

  [[nodiscard]] const Entry* find(Tick tick) const {
    return tick >= oldest_ && tick <= newest_ ? &entries_[slot(tick)] : nullptr;
  }
  [[nodiscard]] std::optional<Bytes> record(Tick tick) const;
  [[nodiscard]] Bytes view(StreamRange range) const { return stream_.view(range); }

  /// The stream from as far back as it is kept, up to and including `tick`.
  [[nodiscard]] StreamRange through(Tick tick) const {
    return {stream_.begin(), entries_[slot(tick)].end};
  }

  /// The newest tick that spectators may see. `now` never goes back.
  Tick newest_public(Instant now);
  /// When that next changes, as far as is known.
  [[nodiscard]] Instant next_public_at() const {
    return public_ < newest_ ? entries_[slot(public_ + 1)].public_at : never;
  }

 private:
  [[nodiscard]] std::size_t slot(Tick tick) const {
    return static_cast<std::size_t>(tick.number) & (entries_.size() - 1);
  }

  StreamBuffer stream_;
  std::vector<Entry> entries_;
  std::int64_t capacity_;
  Tick oldest_;
  Tick newest_;
  Tick public_;
};

}  // namespace backstep
