#include "transport/connection/channel.hpp"

namespace backstep::transport {
namespace {

using namespace std::chrono_literals;

/// An idle channel probes only to keep the round trip fresh. A probe that is nearly due rides on
/// an ack, which saves a datagram.
constexpr Duration idle_probe_interval = 1s;
constexpr Duration early_idle_probe_interval = 750ms;

constexpr Duration min_probe_interval = 15ms;
constexpr Duration max_probe_interval = 250ms;

/// How much control may be in flight before it waits for the pacer.
constexpr std::size_t unpaced_control_bytes = 4 * max_fragment_size;

/// Fragments are sent in small bursts rather than each on a timer of its own.
constexpr Duration pacing_granularity = 1ms;

constexpr std::uint64_t max_overtaking_microseconds = 250'000;

std::uint64_t microseconds_between(Instant from, Instant to) {
  return std::max(to - from, Duration{}) / 1us;
}

}  // namespace

bool Channel::send(Lane lane, std::shared_ptr<const Buffer> message) {
  if (is_idle()) pacer_.on_idle();
  return outboxes_[std::size_t(lane)].push(std::move(message));
}

void Channel::on_new_path() {
  pacer_ = {};
  round_trip_ = {};
  probe_now();
}

bool Channel::has_message() const { return std::ranges::any_of(inboxes_, &Inbox::has_message); }

bool Channel::is_idle() const { return std::ranges::all_of(outboxes_, &Outbox::is_idle); }

std::size_t Channel::bytes_in_flight() const {
  return outbox(Lane::control).bytes_in_flight() + outbox(Lane::bulk).bytes_in_flight();
}

void Channel::read_probe(ByteReader& reader, Instant now) {
  const std::uint64_t stamp = reader.varint();
  if (stamp >= echo_.stamp) {
    echo_.stamp = stamp;
    echo_.arrived = now;
  } else {
    echo_.overtaking =
        std::clamp(echo_.stamp - stamp, echo_.overtaking, max_overtaking_microseconds);
  }
  echo_.due = true;
}

Expected<> Channel::read_fragment(ByteReader& reader, bool is_last) {
  const auto lane = reader.get<Lane>();
  const std::uint64_t number = reader.varint();
  const Bytes bytes = reader.bytes(reader.varint());
  if (!reader.ok() || lane > Lane::bulk) return violation("a malformed fragment");
  return inbox(lane).accept(number, bytes, is_last);
}

Expected<> Channel::read_ack(ByteReader& reader, PacketProtection& protection, Instant now) {
  const std::uint64_t stamp = reader.varint();
  const std::uint64_t held = reader.varint();
  const Microseconds overtaking{std::min(reader.varint(), max_overtaking_microseconds)};
  const std::uint64_t expected_sequence = reader.varint();
  if (!reader.ok() || stamp > microseconds_between(origin_, last_probe_) ||
      !protection.on_peer_expects(expected_sequence)) {
    return violation("an ack of a datagram that was never sent");
  }

  const Instant probed = origin_ + Microseconds{stamp};
  if (probed > newest_answered_) {
    newest_answered_ = probed;
    const std::uint64_t elapsed = microseconds_between(probed, now);
    round_trip_.record(Microseconds{elapsed - std::min(held, elapsed)});
  }
  last_ack_ = now;

  const Instant overdue = probed - std::max<Duration>(overtaking * 5 / 4, round_trip() / 16) - 1ms;
  const std::size_t was_in_flight = bytes_in_flight();
  Outbox::Progress progress;
  for (Outbox& outbox : outboxes_) {
    if (!outbox.read_ack(reader, overdue, progress)) {
      return violation("an ack of a fragment that was never sent");
    }
  }
  pacer_.on_ack(progress, was_in_flight, round_trip_, now);
  return {};
}

bool Channel::write(ByteWriter& writer, const PacketProtection& protection, Instant now) {
  const bool acks = echo_.due;
  if (acks) write_ack(writer, protection, now);

  const bool probes = write_fragments(writer, now) || now >= next_probe() ||
                      (acks && now >= last_probe_ + early_idle_probe_interval);
  if (probes) {
    writer.put(FrameKind::probe);
    writer.varint(microseconds_between(origin_, now));
    last_probe_ = std::max(last_probe_, now);
    probe_wanted_ = false;
  }
  return acks || probes;
}

void Channel::write_ack(ByteWriter& writer, const PacketProtection& protection, Instant now) {
  writer.put(FrameKind::ack);
  writer.varint(echo_.stamp);
  writer.varint(microseconds_between(echo_.arrived, now));
  writer.varint(echo_.overtaking);
  writer.varint(protection.expected());
  for (const Inbox& inbox : inboxes_) inbox.write_ack(writer);
  echo_.overtaking = echo_.overtaking * 255 / 256;
  echo_.due = false;
}

bool Channel::write_fragments(ByteWriter& writer, Instant now) {
  outboxes_[std::size_t(Lane::control)].repeat_early(now);
  bool wrote = false;
  for (Outbox& outbox : outboxes_) {
    while (now >= next_fragment(outbox)) {
      const auto size = outbox.write_fragment(writer, now);
      if (!size) return wrote;
      pacer_.on_sent(*size, round_trip(), now);
      wrote = true;
    }
  }
  return wrote;
}

Instant Channel::next_fragment(const Outbox& outbox) const {
  if (!outbox.has_work()) return never;
  const bool is_control = &outbox == &this->outbox(Lane::control);
  if (is_control && outbox.bytes_in_flight() < unpaced_control_bytes) return origin_;
  return pacer_.next_send(bytes_in_flight());
}

Instant Channel::next_probe() const {
  if (probe_wanted_) return origin_;
  if (is_idle()) return last_probe_ + idle_probe_interval;
  // Even a quiet channel hears an ack each second; longer silence is an outage, so back off.
  const Duration outage = last_probe_ - last_ack_ - idle_probe_interval - round_trip();
  return last_probe_ +
         std::clamp(std::max(round_trip() / 6, outage), min_probe_interval, max_probe_interval);
}

Instant Channel::deadline(Instant now) const {
  Instant next = std::min(next_probe(), outbox(Lane::control).next_early_repeat());
  for (const Outbox& outbox : outboxes_) {
    next = std::min(next, std::max(next_fragment(outbox), now + pacing_granularity));
  }
  return next;
}

}  // namespace backstep::transport
