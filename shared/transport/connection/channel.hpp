#pragma once

#include <array>

#include "transport/connection/inbox.hpp"
#include "transport/connection/outbox.hpp"
#include "transport/connection/pacer.hpp"

namespace backstep::transport {

/// The reliable part of a connection: both lanes, and the probes and acks that drive them.
///
/// There is no retransmission timer. Every datagram with a fragment carries a probe, bare probes
/// follow while anything is unacknowledged, and a fragment is lost once a later probe is answered
/// without it. So a slow link is never sent anything twice, and a dead one is sent only probes.
class Channel {
 public:
  explicit Channel(Instant now) : origin_(now), last_probe_(now), last_ack_(now) {}

  bool send(Lane lane, std::shared_ptr<const Buffer> message);
  [[nodiscard]] const Outbox& outbox(Lane lane) const { return outboxes_[std::size_t(lane)]; }
  Inbox& inbox(Lane lane) { return inboxes_[std::size_t(lane)]; }
  [[nodiscard]] bool has_message() const;
  [[nodiscard]] Duration round_trip() const { return round_trip_.mean(); }

  /// Each reads the rest of a frame whose kind has been read.
  void read_probe(ByteReader& reader, Instant now);
  Expected<> read_ack(ByteReader& reader, PacketProtection& protection, Instant now);
  Expected<> read_fragment(ByteReader& reader, bool is_last);

  /// Adds what is due to one datagram. False if nothing was.
  bool write(ByteWriter& writer, const PacketProtection& protection, Instant now);

  /// When write next has something to add, given that it has just had nothing.
  [[nodiscard]] Instant deadline(Instant now) const;

  /// Has the next write measure the round trip.
  void probe_now() { probe_wanted_ = true; }

  /// Forgets what was learnt about the old path.
  void on_new_path();

 private:
  using Microseconds = std::chrono::microseconds;

  /// The peer's latest probe by its own clock, and what the order of its probes has shown.
  struct Echo {
    std::uint64_t stamp = 0;
    Instant arrived;
    std::uint64_t overtaking = 0;  ///< How much older a probe has lately been than one before it.
    bool due = false;
  };

  void write_ack(ByteWriter& writer, const PacketProtection& protection, Instant now);
  bool write_fragments(ByteWriter& writer, Instant now);
  [[nodiscard]] Instant next_fragment(const Outbox& outbox) const;
  [[nodiscard]] Instant next_probe() const;
  [[nodiscard]] std::size_t bytes_in_flight() const;
  [[nodiscard]] bool is_idle() const;

  std::array<Outbox, 2> outboxes_{Outbox{Lane::control}, Outbox{Lane::bulk}};
  std::array<Inbox, 2> inboxes_{Inbox{Lane::control}, Inbox{Lane::bulk}};
  Pacer pacer_;
  RoundTripMeter round_trip_;
  Instant origin_;  ///< Our probes are stamped in microseconds since this.
  Instant last_probe_;
  Instant last_ack_;
  Instant newest_answered_ = Instant::min();
  bool probe_wanted_ = true;
  Echo echo_;
};

}  // namespace backstep::transport
