#include "room/membership/tick_exchange.hpp"

namespace backstep {

void TickExchange::restart_stream(StreamOffset offset, StreamOffset shift) {
  ++generation_;
  stream_ = StreamSender(offset, shift);
}

void TickExchange::restart_inputs(std::size_t seat_count, Tick first) {
  ++schedules_;
  first_input_ = first;
  inputs_.emplace(seat_count * services_->game->table().input_size);
}

void TickExchange::read_probe(const ClientHeader& header, Instant now) {
  if (header.status) probe_ = {header.status->probe, now};
}

bool TickExchange::read_acknowledgement(const ClientHeader& header) {
  if (!same_generation(header.generation, generation_)) return false;
  stream_.on_header(header);
  return true;
}

bool TickExchange::read_inputs(const ClientHeader& header, BitReader& in, HostedMatch& match,
                               std::span<const Seat> seats, Instant now) {
  if (!inputs_ || !same_generation(header.schedule, schedules_)) return true;
  const BackstepGame& game = services_->game->table();
  const auto fresh = inputs_->read_window(in, match.sealer().open_tick() + input_horizon(game));
  if (!fresh) return false;
  for (std::uint64_t mask = fresh->mask; mask != 0; mask &= mask - 1) {
    const Tick tick = fresh->first + std::countr_zero(mask);
    if (tick < first_input_) continue;
    Bytes inputs = inputs_->input(tick);
    for (const Seat seat : seats) {
      match.offer_input(seat, tick, inputs.first(game.input_size), now);
      inputs = inputs.subspan(game.input_size);
    }
  }
  return true;
}

Instant TickExchange::send(Connection& connection, const HostedMatch* match, StreamRange available,
                           Instant now) {
  while (now >= packets_.available_at()) {
    if (const std::optional<StreamRange> piece = stream_.next(available)) {
      send_packet(connection, match, *piece, now);
      continue;
    }
    if (!probe_) return never;
    // An echo can ride with a tick that is due soon.
    const Instant echo_by = probe_->arrival + services_->game->duration_of(3);
    const Sealer* const sealer = match != nullptr ? &match->sealer() : nullptr;
    const bool tick_is_near =
        sealer != nullptr && sealer->running() && sealer->due(sealer->open_tick()) < echo_by;
    if (tick_is_near && now < echo_by) return echo_by;
    send_packet(connection, match, stream_.tail(available), now);
  }
  return packets_.available_at();
}

ServerHeader::Echo TickExchange::echo(const Probe& probe, const Connection& connection) {
  using Echo = ServerHeader::Echo;
  Echo echo{.probe = probe.number,
            .arrival = static_cast<std::uint32_t>((probe.arrival - origin_ + Echo::time_unit / 2) /
                                                  Echo::time_unit),
            .loss = static_cast<std::uint8_t>(connection.loss() * 255)};
  if (round_trips_ == nullptr || probe.number % 2 == 0) return echo;
  if (seat_) round_trips_->set(*seat_, connection.round_trip());
  echo.round_trip = round_trips_->after(last_told_);
  if (echo.round_trip) last_told_ = echo.round_trip->seat;
  return echo;
}

void TickExchange::send_packet(Connection& connection, const HostedMatch* match, StreamRange piece,
                               Instant now) {
  ServerHeader header{.generation = generation_, .offset = stream_.on_the_wire(piece.begin)};
  if (const std::optional<Probe> probe = std::exchange(probe_, std::nullopt))
    header.echo = echo(*probe, connection);
  if (inputs_ && inputs_->newest()) {
    header.input_received = static_cast<std::uint32_t>(inputs_->newest()->number);
  }
  std::array<std::uint8_t, max_unreliable_size> packet;
  BitWriter out(packet);
  write_header(out, header);
  if (piece.begin < piece.end) out.write_bytes(match->log().view(piece));
  connection.send_unreliable(out.finish(), now, *services_->sink);
  packets_.take(now);
}

}  // namespace backstep
