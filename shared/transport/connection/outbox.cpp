#include "transport/connection/outbox.hpp"

namespace backstep::transport {
namespace {

constexpr std::size_t queue_limit(Lane lane) {
  return std::size_t(lane == Lane::control ? 1 : 40) << 20;
}

constexpr std::size_t max_repeated_size = 256;
constexpr std::uint8_t early_repeat_count = 2;
constexpr Duration early_repeat_interval = std::chrono::milliseconds{15};  // Just under a frame.

/// The most fragments that an idle lane keeps memory for.
constexpr std::size_t idle_capacity = 8;

}  // namespace

bool Outbox::push(std::shared_ptr<const Buffer> message) {
  const std::size_t size = message->size();
  const std::size_t charge = queued_bytes_ + size + (queued_messages_ + 1) * message_overhead;
  if (size > max_message_size(lane_) || charge > queue_limit(lane_)) return false;
  queued_bytes_ += size;
  ++queued_messages_;
  uncut_.push_back(std::move(message));
  return true;
}

bool Outbox::has_work() const {
  return due_count_ > 0 || (!uncut_.empty() && window_.size() < fragment_window(lane_));
}

void Outbox::cut_fragment() {
  const Bytes message = *uncut_.front();
  const Bytes bytes =
      message.subspan(cut_offset_, std::min(message.size() - cut_offset_, max_fragment_size));
  cut_offset_ += bytes.size();
  const bool is_last = cut_offset_ == message.size();
  const bool is_urgent = lane_ == Lane::control && message.size() <= max_repeated_size;
  window_.push_back({.message = uncut_.front(),
                     .bytes = bytes,
                     .is_last = is_last,
                     .early_repeats = is_urgent ? early_repeat_count : std::uint8_t{0}});
  ++due_count_;
  if (is_last) {
    uncut_.pop_front();
    cut_offset_ = 0;
  }
}

std::optional<std::size_t> Outbox::write_fragment(ByteWriter& writer, Instant now) {
  if (!has_work()) return std::nullopt;
  auto fragment = window_.end();
  if (due_count_ > 0) {
    fragment = std::ranges::find(window_, State::due, &Fragment::state);
  } else {
    cut_fragment();
    fragment = std::prev(window_.end());
  }
  const std::size_t size = fragment->bytes.size();
  if (max_fragment_header_size + size + max_probe_size > writer.room()) return std::nullopt;

  writer.put(fragment->is_last ? FrameKind::last_fragment : FrameKind::fragment);
  writer.put(lane_);
  writer.varint(first_number_ + (fragment - window_.begin()));
  writer.varint(size);
  writer.bytes(fragment->bytes);
  fragment->sent = now;
  set_state(*fragment, State::in_flight);
  return size;
}

bool Outbox::read_ack(ByteReader& reader, Instant overdue, Progress& progress) {
  const std::uint64_t missing = reader.varint();
  const Bytes beyond = reader.bytes(reader.varint());
  if (!reader.ok() || missing > first_number_ + window_.size()) return false;

  const auto has_arrived = [&](std::uint64_t number) {
    if (number < missing) return true;
    const std::uint64_t bit = number - missing;
    return bit / 8 < beyond.size() && (beyond[bit / 8] >> bit % 8 & 1) != 0;
  };
  std::uint64_t number = first_number_;
  for (Fragment& fragment : window_) {
    if (has_arrived(number++)) {
      if (fragment.state == State::delivered) continue;
      set_state(fragment, State::delivered);
      progress.delivered_bytes += fragment.bytes.size();
      ++progress.delivered;
    } else if (fragment.state == State::in_flight && fragment.sent < overdue) {
      set_state(fragment, State::due);
      ++progress.lost;
    }
  }
  release_delivered();
  return true;
}

void Outbox::release_delivered() {
  auto kept = window_.begin();
  for (; kept != window_.end() && kept->state == State::delivered; ++kept) {
    queued_bytes_ -= kept->bytes.size();
    queued_messages_ -= kept->is_last;
    ++first_number_;
  }
  window_.erase(window_.begin(), kept);
  if (is_idle() && window_.capacity() > idle_capacity) window_ = std::vector<Fragment>{};
}

void Outbox::set_state(Fragment& fragment, State state) {
  if (fragment.state == State::due) --due_count_;
  if (fragment.state == State::in_flight) bytes_in_flight_ -= fragment.bytes.size();
  fragment.state = state;
  if (state == State::due) ++due_count_;
  if (state == State::in_flight) bytes_in_flight_ += fragment.bytes.size();
}

Instant Outbox::early_repeat_time(const Fragment& fragment) const {
  const bool is_cheap = bytes_in_flight_ <= max_fragment_size;
  const bool repeats = is_cheap && fragment.state == State::in_flight && fragment.early_repeats > 0;
  return repeats ? fragment.sent + early_repeat_interval : never;
}

void Outbox::repeat_early(Instant now) {
  for (Fragment& fragment : window_) {
    if (now < early_repeat_time(fragment)) continue;
    --fragment.early_repeats;
    set_state(fragment, State::due);
  }
}

Instant Outbox::next_early_repeat() const {
  Instant next = never;
  for (const Fragment& fragment : window_) next = std::min(next, early_repeat_time(fragment));
  return next;
}

}  // namespace backstep::transport
