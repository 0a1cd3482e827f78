#pragma once

#include <optional>
#include <span>

#include "base/token_bucket.hpp"
#include "protocol/input_window.hpp"
#include "room/host/hosted_match.hpp"
#include "room/membership/round_trip_table.hpp"

namespace backstep {

/// A room's unreliable traffic with one client: its inputs come in, and the stream of sealed ticks
/// goes out, with the echoes that the client sets its clock by.
class TickExchange {
 public:
  /// Times are told to the client as counted from `origin`. `services` must outlive it.
  TickExchange(RoomServices& services, Instant origin) : services_(&services), origin_(origin) {}

  /// Begins the stream anew at `offset`, in the next generation. `shift` is a StreamSender's.
  void restart_stream(StreamOffset offset, StreamOffset shift = 0);
  /// From now on, tells the client the round trips in `table`, and keeps its own there if it has a
  /// `seat`. The table must outlive this.
  void share_round_trips(RoundTripTable& table, std::optional<Seat> seat) {
    round_trips_ = &table;
    seat_ = seat;
  }
  /// Expects the inputs of `seat_count` seats afresh, from `first` on. Call it for each Schedule
  /// that is sent.
  void restart_inputs(std::size_t seat_count, Tick first);

  [[nodiscard]] Instant origin() const { return origin_; }
  [[nodiscard]] std::uint32_t generation() const { return generation_; }
  [[nodiscard]] const StreamSender& stream() const { return stream_; }
  /// Whether the client has asked for an echo that it has yet to be sent, and so is still there.
  [[nodiscard]] bool owes_echo() const { return probe_.has_value(); }
  [[nodiscard]] bool expects_inputs() const { return inputs_.has_value(); }
  void prefetch_inputs() const { inputs_->prefetch(); }

  /// Each takes its part of a packet from the client.
  void read_probe(const ClientHeader& header, Instant now);
  /// False if the packet belongs to an earlier generation, and so the rest of it is no use.
  [[nodiscard]] bool read_acknowledgement(const ClientHeader& header);
  /// Offers the new inputs to `match`. False if they are malformed.
  [[nodiscard]] bool read_inputs(const ClientHeader& header, BitReader& in, HostedMatch& match,
                                 std::span<const Seat> seats, Instant now);

  /// Sends what is due of the `available` part of `match`'s stream, and returns when something next
  /// will be. `match` may be null, and `available` is then empty.
  Instant send(Connection& connection, const HostedMatch* match, StreamRange available,
               Instant now);

 private:
  struct Probe {
    std::uint8_t number = 0;
    Instant arrival;
  };

  ServerHeader::Echo echo(const Probe& probe, const Connection& connection);
  void send_packet(Connection& connection, const HostedMatch* match, StreamRange piece,
                   Instant now);

  RoomServices* services_;
  Instant origin_;
  std::uint32_t generation_ = 0;
  std::uint32_t schedules_ = 0;
  TokenBucket packets_{std::chrono::microseconds{500}, 32};
  std::optional<InputReceiver> inputs_;  ///< Since the last Schedule.
  Tick first_input_;                     ///< Another server has had the presses of earlier ones.
  std::optional<Probe> probe_;
  StreamSender stream_;
  RoundTripTable* round_trips_ = nullptr;
  std::optional<Seat> seat_;
  Seat last_told_;  ///< Whose round trip.
};

}  // namespace backstep
