#include "sim/match/tick_record.hpp"

#include <algorithm>
#include <array>

#include "sim/match/input_delta.hpp"

namespace backstep {
namespace {

void write_payload(BitWriter& out, BackstepBytes payload) {
  out.write_small(payload.size);
  out.write_bytes(to_bytes(payload));
}

bool read_payload(BitReader& in, std::size_t limit, BackstepBytes& payload) {
  payload = to_c(in.read_bytes(in.read_small()));
  return in.ok() && payload.size <= limit;
}

std::uint8_t read_byte(BitReader& in) { return static_cast<std::uint8_t>(in.read(8)); }

void write_messages(BitWriter& out, const TickMessages& messages) {
  out.write_small(messages.leaves.size());
  for (const BackstepLeave& leave : messages.leaves) {
    out.write(leave.seat, 8);
    out.write(leave.reason, 8);
  }
  out.write_small(messages.joins.size());
  for (const BackstepPlayer& join : messages.joins) {
    out.write(join.seat, 8);
    out.write(join.id, 32);
    out.write(join.id >> 32, 32);
    write_payload(out, join.trusted);
    write_payload(out, join.profile);
  }
  out.write_small(messages.commands.size());
  for (const BackstepCommand& command : messages.commands) {
    out.write(command.seat, 8);
    write_payload(out, command.payload);
  }
}

/// Reads the messages, and checks each against who is seated at that point.
bool read_messages(const BackstepGame& game, BitReader& in, const SeatInputs& before,
                   TickMessages& messages) {
  std::array<bool, 256> occupied{};
  for (std::size_t i = 0; i < before.seat_count(); ++i) occupied[i] = before.occupied(seat_at(i));
  occupied[BACKSTEP_SERVER_SEAT] = true;

  for (std::size_t count = in.read_small(); count > 0; --count) {
    const BackstepLeave leave{.seat = read_byte(in), .reason = read_byte(in)};
    if (leave.seat >= game.max_players || !occupied[leave.seat]) return false;
    if (leave.reason > BACKSTEP_LEAVE_KICKED) return false;
    occupied[leave.seat] = false;
    messages.leaves.push_back(leave);
  }
  for (std::size_t count = in.read_small(); count > 0; --count) {
    BackstepPlayer join{.seat = read_byte(in), .id = in.read(32)};
    join.id |= std::uint64_t{in.read(32)} << 32;
    if (join.seat >= game.max_players || occupied[join.seat]) return false;
    if (!read_payload(in, BACKSTEP_MAX_PLAYER_DATA_SIZE, join.trusted)) return false;
    if (!read_payload(in, BACKSTEP_MAX_PLAYER_DATA_SIZE, join.profile)) return false;
    occupied[join.seat] = true;
    messages.joins.push_back(join);
  }
  for (std::size_t count = in.read_small(); count > 0; --count) {
    BackstepCommand command{.seat = read_byte(in)};
    if (!occupied[command.seat]) return false;
    if (!read_payload(in, BACKSTEP_MAX_COMMAND_SIZE, command.payload)) return false;
    messages.commands.push_back(command);
  }
  return in.ok();
}

/// Reads the seats that have lost or regained their player's connection.
bool read_presence(BitReader& in, SeatInputs& inputs) {
  const std::size_t count = in.read_small();
  for (std::size_t i = 0; i < count; ++i) {
    const Seat seat{read_byte(in)};
    if (!in.ok() || !inputs.occupied(seat)) return false;
    inputs.set_disconnected(seat, !inputs.disconnected(seat));
  }
  return count > 0;
}

std::size_t size_bound(const SeatInputs& inputs, const TickMessages& messages) {
  std::size_t size = 20 + 5 * inputs.seat_count() + 2 * inputs.all_inputs().size();
  size += messages.leaves.size() * 2;
  size += messages.joins.size() * (20 + 2 * BACKSTEP_MAX_PLAYER_DATA_SIZE);
  for (const BackstepCommand& command : messages.commands) {
    size += command_overhead + command.payload.size;
  }
  return size;
}

}  // namespace

Expected<> check_command_size(Bytes payload) {
  if (payload.size() <= BACKSTEP_MAX_COMMAND_SIZE) return {};
  return Error{ErrorCode::limit_exceeded,
               "a command is limited to " + std::to_string(BACKSTEP_MAX_COMMAND_SIZE) + " bytes"};
}

void expect_next(SeatInputs& inputs, const TickMessages& messages) {
  inputs.predict();
  for (const BackstepLeave& leave : messages.leaves) inputs.reset(Seat{leave.seat}, false);
  for (const BackstepPlayer& join : messages.joins) inputs.reset(Seat{join.seat}, true);
}

Bytes write_record(const SeatInputs& expected, const SeatInputs& actual,
                   const TickMessages& messages, Buffer& out) {
  std::array<Seat, BACKSTEP_MAX_PLAYERS> changed;
  std::array<Seat, BACKSTEP_MAX_PLAYERS> toggled;
  std::size_t count = 0;
  std::size_t toggles = 0;
  for (std::size_t i = 0; i < actual.seat_count(); ++i) {
    const Seat seat = seat_at(i);
    if (expected.disconnected(seat) != actual.disconnected(seat)) toggled[toggles++] = seat;
    if (expected.missing(seat) != actual.missing(seat) ||
        !std::ranges::equal(expected.input(seat), actual.input(seat))) {
      changed[count++] = seat;
    }
  }
  if (count == 0 && toggles == 0 && messages.empty()) return {};

  out.resize(std::max(out.size(), size_bound(actual, messages)));
  BitWriter writer(out);
  writer.write_flag(!messages.empty());
  if (!messages.empty()) write_messages(writer, messages);
  writer.write_small(count);
  std::size_t next = 0;
  for (const Seat seat : std::span(changed).first(count)) {
    writer.write_small(seat.index - next);
    next = seat.index + 1U;
    writer.write_flag(actual.missing(seat));
    write_input_delta(writer, expected.input(seat), actual.input(seat));
  }
  if (toggles > 0) writer.write_small(toggles);
  for (const Seat seat : std::span(toggled).first(toggles)) writer.write(seat.index, 8);
  return writer.finish();
}

bool read_record(const BackstepGame& game, Bytes record, SeatInputs& inputs,
                 TickMessages& messages) {
  messages.clear();
  if (record.empty()) {
    inputs.predict();
    return true;
  }

  BitReader in(record);
  if (in.read_flag() && !read_messages(game, in, inputs, messages)) return false;
  expect_next(inputs, messages);
  std::size_t next = 0;
  for (std::size_t count = in.read_small(); count > 0; --count) {
    next += in.read_small();
    if (next >= inputs.seat_count() || !inputs.occupied(seat_at(next))) return false;
    const Seat seat = seat_at(next++);
    inputs.set_missing(seat, in.read_flag());
    read_input_delta(in, inputs.input(seat));
  }
  return in.finished() || (read_presence(in, inputs) && in.finished());
}

}  // namespace backstep
