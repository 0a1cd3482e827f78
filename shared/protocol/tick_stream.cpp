#include "protocol/tick_stream.hpp"

#include <algorithm>
#include <cstring>

#include "base/byte_io.hpp"
#include "base/copy_bytes.hpp"

namespace backstep {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t initial_capacity = 16 << 10;
constexpr StreamOffset least_reclaimed = 1 << 10;

/// How far the sender runs ahead of what is known to have arrived: well within what an offset of
/// `offset_bits` can tell apart.
constexpr StreamOffset max_in_flight = 1 << 20;

/// The most that a packet repeats.
constexpr StreamOffset max_repeated = 512;

constexpr std::size_t max_islands = 256;

}  // namespace

StreamBuffer::StreamBuffer() { bytes_.reserve(initial_capacity); }

std::optional<StreamEntry> StreamBuffer::entry_at(StreamOffset offset, StreamOffset limit) const {
  if (offset < begin_ || offset >= limit) return std::nullopt;
  const Bytes rest = view({offset, limit});
  ByteReader reader(rest);
  reader.bytes(check_size);
  StreamEntry entry{.record = reader.bytes(reader.varint())};
  if (!reader.ok()) return std::nullopt;
  std::memcpy(&entry.check, rest.data(), check_size);
  entry.end = offset + (entry.record.data() - rest.data()) + std::ssize(entry.record);
  return entry;
}

void StreamBuffer::restart(StreamOffset offset) {
  bytes_.clear();
  origin_ = begin_ = offset;
}

void StreamBuffer::append_entry(std::uint64_t digest, Bytes record) {
  std::array<std::uint8_t, check_size + max_varint_size> header{};
  ByteWriter writer(header);
  std::memcpy(writer.skip(check_size).data(), &digest, check_size);
  writer.varint(record.size());
  write(end(), writer.written());
  write(end(), record);
}

void StreamBuffer::write(StreamOffset offset, Bytes bytes) {
  // Moving what is still wanted to the front pays once half is not, and keeps to few pages.
  const StreamOffset released = begin_ - origin_;
  if (released >= least_reclaimed && 2 * released >= std::ssize(bytes_)) {
    bytes_.erase(bytes_.begin(), bytes_.begin() + static_cast<std::ptrdiff_t>(released));
    origin_ = begin_;
  }
  if (offset == end()) {
    bytes_.insert(bytes_.end(), bytes.begin(), bytes.end());
    return;
  }
  const auto start = static_cast<std::size_t>(offset - origin_);
  bytes_.resize(std::max(bytes_.size(), start + bytes.size()));
  copy_bytes(bytes, MutableBytes(bytes_).subspan(start));
}

StreamSender::StreamSender(StreamOffset start, StreamOffset shift)
    : shift_(shift), received_(start), sent_(start) {
  piece_starts_.fill(start);
}

void StreamSender::on_header(const ClientHeader& header) {
  if (header.status) {
    received_ = std::clamp(from_the_wire(header.status->received), received_, sent_);
    copies_ = std::max<std::uint32_t>(header.status->copies, 1);
  }
  for (const StreamRange& gap : std::span(header.gaps).first(header.gap_count)) {
    const StreamOffset begin = from_the_wire(static_cast<std::uint32_t>(gap.begin));
    const StreamRange wanted{begin, std::min(begin + gap.end - gap.begin, sent_)};
    const auto waiting = std::span(requests_).first(request_count_);
    const bool repeated = std::ranges::any_of(waiting, [&](StreamRange earlier) {
      return earlier.begin < wanted.end && wanted.begin < earlier.end;
    });
    if (!repeated && request_count_ < requests_.size()) requests_[request_count_++] = wanted;
  }
}

std::optional<StreamRange> StreamSender::next(StreamRange available) {
  while (request_count_ > 0) {
    StreamRange& wanted = requests_[0];
    const StreamOffset begin = std::max({wanted.begin, received_, available.begin});
    wanted.begin = std::min(wanted.end, begin + max_piece_size);
    const StreamRange piece{begin, wanted.begin};
    if (wanted.begin == wanted.end) {
      std::shift_left(requests_.begin(), requests_.begin() + request_count_--, 1);
    }
    if (piece.begin < piece.end) return piece;
  }
  const StreamOffset end =
      std::min({available.end, sent_ + max_piece_size, received_ + max_in_flight});
  if (end <= sent_ || sent_ < available.begin) return std::nullopt;
  piece_starts_[++pieces_ % piece_starts_.size()] = sent_;
  const StreamRange piece = with_repeats(available, end);
  sent_ = end;
  return piece;
}

StreamRange StreamSender::tail(StreamRange available) const {
  return sent_ < available.begin ? StreamRange{sent_, sent_} : with_repeats(available, sent_);
}

StreamRange StreamSender::with_repeats(StreamRange available, StreamOffset end) const {
  const StreamOffset oldest = piece_starts_[(pieces_ + 1 - copies_) % piece_starts_.size()];
  return {
      std::max({oldest, received_, available.begin, sent_ - max_repeated, end - max_piece_size}),
      end};
}

StreamReceiver::StreamReceiver() { islands_.reserve(max_islands); }

void StreamReceiver::restart(StreamOffset offset) {
  buffer_.restart(offset);
  received_ = known_end_ = requested_ = offset;
  retry_at_ = Instant::min();
  islands_.clear();
}

void StreamReceiver::receive(std::uint32_t low_offset, Bytes piece) {
  const StreamOffset offset = widen(low_offset, offset_bits, received_);
  StreamRange range{std::max(offset, received_), offset + std::ssize(piece)};
  if (range.end - buffer_.begin() > max_buffered) return;
  known_end_ = std::max(known_end_, range.end);
  if (range.begin >= range.end) return;
  buffer_.write(range.begin, piece.last(static_cast<std::size_t>(range.end - range.begin)));

  const auto first = std::ranges::lower_bound(islands_, range.begin, {}, &StreamRange::end);
  auto last = first;
  for (; last != islands_.end() && last->begin <= range.end; ++last) {
    range = {std::min(range.begin, last->begin), std::max(range.end, last->end)};
  }
  const auto place = islands_.erase(first, last);
  if (range.begin == received_) {
    received_ = range.end;
  } else if (islands_.size() < max_islands) {
    islands_.insert(place, range);
  }
}

std::optional<StreamRange> StreamReceiver::first_gap_from(StreamOffset offset) const {
  StreamOffset begin = std::max(offset, received_);
  for (const StreamRange& island : islands_) {
    if (begin < island.begin) return StreamRange{begin, island.begin};
    begin = std::max(begin, island.end);
  }
  if (begin < known_end_) return StreamRange{begin, known_end_};
  return std::nullopt;
}

void StreamReceiver::request_gaps(ClientHeader& header, Instant now, Duration round_trip) {
  if (received_ >= known_end_) return;
  if (now >= retry_at_) {
    // Asking again before the answer could be here wastes little if the gap is small, and saves a
    // round trip whenever the request or the answer is lost.
    requested_ = received_;
    const bool small = known_end_ - received_ <= 4 * max_piece_size;
    retry_at_ = now + (small ? std::min<Duration>(round_trip, 50ms) : round_trip + round_trip / 4);
  }
  while (header.gap_count < ClientHeader::max_gaps) {
    const std::optional<StreamRange> gap = first_gap_from(requested_);
    if (!gap) return;
    header.gaps[header.gap_count++] = *gap;
    requested_ = gap->end;
  }
}

}  // namespace backstep
