#include "protocol/tick_packets.hpp"

#include <backstep/game.h>

namespace backstep {
namespace {

constexpr int seat_bits = 7;
static_assert(BACKSTEP_MAX_PLAYERS == 1 << seat_bits);

std::uint8_t read_byte(BitReader& in) { return static_cast<std::uint8_t>(in.read(8)); }

}  // namespace

void write_header(BitWriter& out, const ClientHeader& header) {
  out.write(header.generation, generation_bits);
  out.write(header.schedule, generation_bits);
  out.write_flag(header.status.has_value());
  if (const auto& status = header.status) {
    out.write(status->probe, 8);
    out.write(status->received, offset_bits);
    out.write(status->copies, 4);
    out.write_flag(status->digest.has_value());
    if (status->digest) {
      out.write(status->digest->tick, tick_bits);
      out.write(status->digest->digest, 32);
    }
  }
  out.write(header.gap_count, 2);
  for (const StreamRange& gap : std::span(header.gaps).first(header.gap_count)) {
    out.write(gap.begin, offset_bits);
    out.write(gap.end - gap.begin, offset_bits);
  }
}

ClientHeader read_client_header(BitReader& in) {
  ClientHeader header;
  header.generation = in.read(generation_bits);
  header.schedule = in.read(generation_bits);
  if (in.read_flag()) {
    header.status = {
        .probe = read_byte(in), .received = in.read(offset_bits), .copies = in.read(4)};
    if (in.read_flag()) header.status->digest = {.tick = in.read(tick_bits), .digest = in.read(32)};
  }
  header.gap_count = in.read(2);
  for (StreamRange& gap : std::span(header.gaps).first(header.gap_count)) {
    gap.begin = in.read(offset_bits);
    gap.end = gap.begin + in.read(offset_bits);
  }
  return header;
}

void write_header(BitWriter& out, const ServerHeader& header) {
  out.write(header.generation, generation_bits);
  out.write_flag(header.echo.has_value());
  out.write_flag(header.input_received.has_value());
  if (const auto& echo = header.echo) {
    out.write(echo->probe, 8);
    out.write(echo->arrival, ServerHeader::Echo::arrival_bits);
    out.write_flag(echo->round_trip.has_value());
    if (echo->round_trip) {
      out.write(echo->round_trip->seat.index, seat_bits);
      out.write(echo->round_trip->units, SeatRoundTrip::bits);
    } else {
      out.write(echo->loss, 8);
    }
  }
  if (header.input_received) out.write(*header.input_received, tick_bits);
  out.write(header.offset, offset_bits);
}

ServerHeader read_server_header(BitReader& in) {
  ServerHeader header;
  header.generation = in.read(generation_bits);
  const bool has_echo = in.read_flag();
  const bool has_input = in.read_flag();
  if (has_echo) {
    header.echo = {.probe = read_byte(in), .arrival = in.read(ServerHeader::Echo::arrival_bits)};
    if (in.read_flag()) {
      header.echo->round_trip = {Seat{static_cast<std::uint8_t>(in.read(seat_bits))},
                                 static_cast<std::uint16_t>(in.read(SeatRoundTrip::bits))};
    } else {
      header.echo->loss = read_byte(in);
    }
  }
  if (has_input) header.input_received = in.read(tick_bits);
  header.offset = in.read(offset_bits);
  return header;
}

}  // namespace backstep
